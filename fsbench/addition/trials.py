"""Running the trials of class addition in batches, and scoring each on all the test images."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fsbench.addition.protocol import ACCURACY, INTERFERENCE, MEDIAN, NEW, OLD, OLD_BEFORE, ClassAddition
from fsbench.contracts.adder import ClassAdder, checked_rows
from fsbench.contracts.classifier import Classifier
from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.contracts.protocol import Scores
from fsbench.episodes.kernels import fastest_products
from fsbench.episodes.sampler import Draw, Integers, Purpose, shuffled, stream
from fsbench.episodes.scoring import ACCELERATOR_BATCH_FACTOR, predict
from fsbench.registry.hooks import progress

# The rows of many trials make one wide product. Its scores are reduced in blocks that stay in cache.
MOST_ROWS_AT_ONCE = 2**11
MOST_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Labelled:
    """Features as the method wants them. The new classes count from 0, and the old ones by the classifier's rows."""

    features: Tensor
    labels: Tensor


@dataclass(frozen=True)
class OldImages(Labelled):
    answers_before: Tensor
    """The untouched classifier's, on the untouched features."""


@torch.no_grad()
@fastest_products()
def run_trials(
    setting: ClassAddition, method: Method, shots: Labelled, tests: Labelled, old: OldImages | None = None
) -> dict[str, Scores]:
    """The scores of each metric that these images allow."""
    by_trial, by_image = defaultdict[str, list[Tensor]](list), dict[str, Tensor]()
    report, done = progress("trials", setting.trials), 0
    for outcomes in _outcomes(setting, method, shots, tests, old):
        for metric, hits in outcomes.items():
            by_trial[metric].append(hits.sum(0, dtype=torch.int32))
            by_image[metric] = hits.sum(1, dtype=torch.int32) + by_image.get(metric, 0)
        report(done := done + hits.shape[1])
    return {
        metric: setting.scores(
            metric, torch.cat(by_trial[metric]).cpu().numpy() / len(counts), counts.cpu().numpy() / setting.trials
        )
        for metric, counts in by_image.items()
    }


def trial_rows(setting: ClassAddition, method: ClassAdder, shots: Labelled, numbers: Integers) -> tuple[Tensor, Tensor]:
    """The new weights (trials, classes, d) and biases (trials, classes) of the trials with these `numbers`."""
    features, sizes = shots.features, shots.labels.bincount().tolist()
    budget = method.batch_bytes * (1 if features.is_cpu else ACCELERATOR_BATCH_FACTOR)
    step = max(1, budget // (len(sizes) * setting.shot_count * features[0].nbytes))
    rows = []
    for part in np.array_split(numbers, -(-len(numbers) // step)):
        support = torch.tensor(setting.draws(sizes, part), device=features.device).flatten(1)
        seeds = stream(setting.seed, part, Purpose.METHOD)
        episodes = Episodes(features, support, shots.labels[support], support[:, :0], len(sizes), seeds)
        rows.append(checked_rows(method, episodes, setting.adds))
    weights, biases = zip(*rows, strict=True)
    return torch.cat(weights), torch.cat(biases)


def best_of(rows: Classifier, features: Tensor) -> tuple[Tensor, Tensor]:
    """Each image's highest score and its row: (images, 1)."""
    return _best(rows.weight[None], rows.bias[None], features)


def _outcomes(
    setting: ClassAddition, method: Method, shots: Labelled, tests: Labelled, old: OldImages | None
) -> Iterator[dict[str, Tensor]]:
    """For each batch of trials and each metric: (images, trials), true where an image counts. Old rows win ties."""
    if not isinstance(method, ClassAdder):
        yield from (dict.fromkeys([ACCURACY, MEDIAN], hits) for hits in _as_episodes(setting, method, shots, tests))
        return
    if setting.adds:
        kept = method.old_rows()
        rival_scores, _ = best_of(kept, tests.features)
        if old:
            own_scores, answers = best_of(kept, old.features)
    step = max(1, MOST_ROWS_AT_ONCE // (int(shots.labels.max()) + 1))
    for numbers in np.split(np.arange(setting.trials), range(step, setting.trials, step)):
        rows = trial_rows(setting, method, shots, numbers)
        scores, new_answers = _best(*rows, tests.features)
        hits = new_answers == tests.labels[:, None]
        outcomes = {NEW: hits & (scores > rival_scores)} if setting.adds else dict.fromkeys([ACCURACY, MEDIAN], hits)
        if old:
            taken, labels = _best(*rows, old.features)[0] > own_scores, old.labels[:, None]
            before = (old.answers_before == labels).expand_as(taken)
            outcomes |= {OLD: (answers == labels) & ~taken, OLD_BEFORE: before, INTERFERENCE: taken}
        yield outcomes


def _best(weights: Tensor, biases: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
    """For each image and trial, the highest score and the first row that has it."""
    found = [
        torch.addmm(biases.flatten(), block, weights.flatten(0, 1).T).unflatten(1, biases.shape).max(2)
        for block in features.split(max(1, MOST_SCORES_AT_ONCE // biases.numel()))
    ]
    return torch.cat([each.values for each in found]), torch.cat([each.indices for each in found])


def _as_episodes(setting: ClassAddition, method: Method, shots: Labelled, tests: Labelled) -> Iterator[Tensor]:
    """For a method that makes no rows, a trial is an episode whose queries are the test images, shuffled."""
    pool, sizes = torch.cat([shots.features, tests.features]), shots.labels.bincount().tolist()
    support_labels, labels = shots.labels.cpu().numpy(), tests.labels.cpu().numpy()
    for number in np.arange(setting.trials)[:, None]:
        support = setting.draws(sizes, number).reshape(1, -1)
        order = shuffled(stream(setting.seed, number, Purpose.QUERY_ORDER), len(labels))
        classes, queries = np.arange(len(sizes))[None], order + len(support_labels)
        draw = Draw(number, classes, support, support_labels[support], queries, labels[order])
        answers = predict(method, pool, draw, setting.seed)[0].argmax(1)
        yield (answers[order[0].argsort()] == tests.labels)[:, None]
