"""The coverage of class addition's intervals, with the shot pool and all the test images drawn anew each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from tally import coverage, joined, print_header, print_row, ranked_apart

from fsbench import Classifier, Layout
from fsbench.addition.protocol import ACCURACY, INTERFERENCE, MEDIAN, NEW, OLD, ClassAddition
from fsbench.addition.trials import Labelled, OldImages, best_of, run_trials
from fsbench.records.scores import PackedScores
from fsbench.statistics import Entry, Estimates, standings
from fsbench_plugins.methods.done import DONE
from fsbench_plugins.methods.imprinting import Imprinting

DIMENSIONS, OLD_CLASSES = 24, 12
PAIR = [Entry([0]), Entry([1])]


@dataclass(frozen=True)
class Design:
    name: str
    shots: int
    pool: Sequence[int]  # for each new class, the images that shots are drawn from
    tests: Sequence[int]
    trials: int = 100
    old_images: int = 0  # With some, classes are added. With none, they are transferred to.
    spread: float = 1.1
    # DONE is compared with imprinting, or with its own other reference, which is a near copy.
    near_copy: bool = False
    # With this many, the entries are all DONE, on views of the images that are equally good.
    ties: int = 0

    @property
    def metrics(self) -> tuple[str, ...]:
        return (NEW, OLD, INTERFERENCE) if self.old_images else (ACCURACY, MEDIAN)

    @cached_property
    def centres(self) -> np.ndarray:
        """The old classes, then the new. As in real data, they come in look-alike groups."""
        fixed, classes = np.random.default_rng(0), OLD_CLASSES + len(self.pool)
        return fixed.normal(0, 0.4, (5, DIMENSIONS))[np.arange(classes) % 5] + fixed.normal(
            0, 0.8, (classes, DIMENSIONS)
        )

    @cached_property
    def classifier(self) -> Classifier:
        rows = self.centres[:OLD_CLASSES] - self.centres[:OLD_CLASSES].mean(axis=0)
        return Classifier.of(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def scores(self, setting: ClassAddition, rng: np.random.Generator) -> list[dict[str, np.ndarray]]:
        """Each entry's scores on fresh images."""
        new = np.arange(len(self.pool))
        labels = [new.repeat(self.pool), new.repeat(self.tests), np.arange(self.old_images) % OLD_CLASSES]
        images = [self._images(own + first, rng) for own, first in zip(labels, [OLD_CLASSES] * 2 + [0], strict=True)]
        rival = DONE(reference="rank_mean") if self.near_copy else Imprinting()
        found = []
        for method in [DONE()] * self.ties or [DONE(), rival]:
            method.classifier = self.classifier
            views = (each + rng.normal(0, 0.3, each.shape) if self.ties else each for each in images)
            # Like a network's activations, these are never negative and have a long right tail.
            shots, tests, old = (
                Labelled(torch.tensor(view.clip(0), dtype=torch.float32), torch.tensor(own))
                for view, own in zip(views, labels, strict=True)
            )
            olds = OldImages(old.features, old.labels, best_of(self.classifier, old.features)[1])
            found.append(run_trials(setting, method, shots, tests, olds if self.old_images else None))
        return found

    def _images(self, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        oddness = rng.lognormal(0, 0.3, (len(classes), 1))
        return self.centres[classes] + self.spread * oddness * rng.normal(size=(len(classes), DIMENSIONS))


DESIGNS = [
    Design("Transfer, 1 shot of 200", 1, [200] * 5, [200] * 5),
    Design("Transfer, 1 shot of 10", 1, [10] * 5, [200] * 5),
    Design("Transfer, 10 shots of 20", 10, [20] * 5, [200] * 5),
    Design("Transfer, 4 shots of 5", 4, [5] * 5, [200] * 5),
    Design("Transfer, 10 trials", 1, [30] * 5, [100] * 5, trials=10),
    Design("Transfer, 10 test images a class", 5, [100] * 5, [10] * 5),
    Design("Transfer, unequal classes", 2, [6, 10, 20, 40, 80], [100, 5, 200, 20, 50]),
    Design("Transfer, a near copy", 1, [200] * 5, [200] * 5, near_copy=True),
    Design("Addition, 1 shot of 50", 1, [50] * 4, [100] * 4, old_images=600),
    Design("Addition, 10 shots of 15", 10, [15] * 4, [100] * 4, old_images=600),
    Design("Addition, rare interference", 5, [50] * 2, [50] * 2, old_images=600, spread=0.6),
]
TIE = Design("Ten equal entries, 1 shot of 30", 1, [30] * 4, [50] * 4, trials=50, old_images=240, ties=10)


def redraw(design: Design, redraws: int, seed: int) -> dict[str, list[Estimates]]:
    """For each metric, the estimates of every redraw, from scores that went through a record."""
    rng, mode = np.random.default_rng([seed, *design.name.encode()]), "add" if design.old_images else "transfer"
    layout = Layout("", tuple(map(str, range(len(design.tests)))), tuple(design.tests))
    runs: dict[str, list[Estimates]] = {metric: [] for metric in design.metrics}
    for number in range(redraws):
        shared = {"shots": design.shots, "trials": design.trials, "shot_pool": min(design.pool)}
        setting = ClassAddition(mode=mode, seed=number, **shared)
        rows = design.scores(setting, rng)
        for metric, own in runs.items():
            scores = np.stack([PackedScores.of(row[metric]).values() for row in rows])
            own.append(setting.estimates_of(metric, scores, layout))
    return runs


def usual_coverage(runs: Sequence[Estimates]) -> float:
    """How often the first entry's usual interval covers."""
    means, widths = np.array([(each.mean, each.ci_usual) for each, _ in (standings(run, PAIR) for run in runs)]).T
    return float(np.mean(np.abs(means - means.mean()) <= widths))


def print_addition(designs: Sequence[Design], redraws: int, seed: int) -> None:
    print_header("Design", "Metric", "Score", "Usual", "Total", "Gap", "Widths")
    for design in designs:
        for metric, runs in redraw(design, redraws, seed).items():
            if design.ties:
                apart = ranked_apart(runs, [Entry([row]) for row in range(design.ties)])
                print_row(design.name, metric, f"any ranked apart: {apart:.1%}", "", "", "", "")
                continue
            covered, widths = coverage(runs, PAIR)
            shares = np.mean([run.means[0] for run in runs]), usual_coverage(runs), *covered
            print_row(design.name, metric, *(f"{100 * share:.1f}" for share in shares), joined(widths, ".1f"))
