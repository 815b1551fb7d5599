"""Running a method on drawn episodes, in batches, and scoring its answers."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Scores
from fsbench.episodes.kernels import fastest_products
from fsbench.episodes.sampler import Draw, Purpose, stream
from fsbench.errors import FsbenchError
from fsbench.hardware import batches_that_fit
from fsbench.registry.hooks import progress

# A CPU wants batches that stay in its cache, and an accelerator wants few launches.
ACCELERATOR_BATCH_FACTOR = 32
ACCELERATOR_DRAWS_AT_ONCE = 20
MOST_SCORES_AT_ONCE = 2**23
# Fewer images than this in one shape don't repay building kernels for it.
IMAGES_WORTH_A_KERNEL = 2_000


def score_episodes(
    method: Method, features: Tensor, draws: Iterable[Draw], count: int, seed: int, metrics: Mapping[str, Metric]
) -> dict[str, Scores]:
    """Each metric's score on each of the `count` episodes in `draws`."""
    results = {name: np.empty(count) for name in metrics}
    report, done = progress("episodes", count), 0
    for draw in _in_parts(draws if features.is_cpu else _merged(draws, ACCELERATOR_DRAWS_AT_ONCE)):
        scores = predict(method, features, draw, seed)
        labels = torch.as_tensor(draw.query_labels, device=scores.device)
        for name, metric in metrics.items():
            values = metric.score(scores, labels)
            if not isinstance(values, Tensor) or values.shape != (len(labels),) or not values.isfinite().all():
                raise FsbenchError(f"the metric '{name}' must return a tensor with a finite number for each episode.")
            results[name][draw.numbers] = values.cpu().double().numpy()
        report(done := done + len(labels))
    return results


@torch.no_grad()
def predict(method: Method, features: Tensor, draw: Draw, seed: int) -> Tensor:
    """The method's checked scores: (episodes, queries, ways). It never gets the query labels."""
    support, queries = (torch.as_tensor(rows, device=features.device) for rows in (draw.support, draw.queries))
    support_labels = torch.tensor(draw.support_labels, device=features.device)
    seeds, ways = stream(seed, draw.numbers, Purpose.METHOD), draw.classes.shape[1]

    def predict_batch(part: slice) -> Tensor:
        episodes = Episodes(features, support[part], support_labels[part], queries[part], ways, seeds[part])
        return _with_shape(method.predict(episodes), (len(episodes), queries.shape[1], ways))

    with fastest_products(features.is_cpu and support.numel() + queries.numel() >= IMAGES_WORTH_A_KERNEL):
        scores = torch.cat(list(batches_that_fit(predict_batch, len(seeds), batch_size(method, features, draw))))

    # Minus infinity may rule a class out, but the best score must be a number. A sum is the quick look.
    if not scores.sum().isfinite() and not (sound := scores.amax(2).isfinite().all(1)).all():
        number = draw.numbers[int(sound.int().argmin())]
        raise FsbenchError(
            f"`predict` returned NaN or infinite scores, first in episode {number}. "
            "Look for a division by zero, or the logarithm or root of a negative number."
        )
    return scores


def batch_size(method: Method, features: Tensor, draw: Draw) -> int:
    """How many episodes `predict` gets at once. Batches are made even, so that the last is no straggler."""
    images = draw.support.shape[1] + draw.queries.shape[1]
    # With short features, a method's table of all pairs of images outweighs its input.
    episode_bytes = images * max(features[0].nbytes, 4 * images)
    budget = method.batch_bytes * (1 if features.is_cpu else ACCELERATOR_BATCH_FACTOR)
    batches = math.ceil(len(draw.numbers) / max(1, budget // episode_bytes))
    return math.ceil(len(draw.numbers) / batches)


def _merged(draws: Iterable[Draw], most: int) -> Iterator[Draw]:
    """The same episodes, with up to `most` draws in one where they follow each other in the same shape."""
    for _, alike in groupby(draws, lambda draw: [rows.shape[1:] for rows in vars(draw).values()]):
        while some := list(islice(alike, most)):
            yield Draw(*map(np.concatenate, zip(*(vars(draw).values() for draw in some), strict=True)))


def _in_parts(draws: Iterable[Draw]) -> Iterator[Draw]:
    """The same episodes, cut so that the scores of many-way episodes don't pile up."""
    for draw in draws:
        size = max(1, MOST_SCORES_AT_ONCE // (draw.queries.shape[1] * draw.classes.shape[1]))
        for start in range(0, len(draw.numbers), size):
            yield replace(draw, **{each.name: getattr(draw, each.name)[start : start + size] for each in fields(draw)})


def _with_shape(scores: object, expected: tuple[int, int, int]) -> Tensor:
    if not isinstance(scores, Tensor) or scores.shape != expected:
        found = f"shape {tuple(scores.shape)}" if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
        raise FsbenchError(
            f"`predict` returned {found}, not a tensor of shape (episodes, queries, ways) = {expected}. "
            "Return a score for each query and class."
        )
    return scores.detach().float()
