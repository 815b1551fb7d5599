"""The checks of a training-set operator."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from fsbench.checks.report import BrokenContractError, Check, NotApplicableError
from fsbench.contracts.layout import Layout
from fsbench.contracts.operator import Operator, Vectors
from fsbench.data.selection import BadLabelsError, Selection
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded

DIMENSIONS, TEST_CLASSES = 16, 5
# Pools to try in turn, as (classes, images of the smallest), so that parameters for a large pool can be checked too.
POOLS = (48, 24), (128, 640), (6144, 32), (1024, 1024)


def _layout(name: str, classes: int, smallest: int) -> Layout:
    sizes = tuple(smallest + number % 3 for number in range(classes))
    return Layout(name, tuple(f"{name}{number:04}" for number in range(classes)), sizes)


def _features(layout: Layout, seed: int) -> Vectors:
    """Clusters of different widths."""
    random, count = np.random.default_rng(seed), len(layout.sizes)
    centres, widths = random.normal(size=(count, DIMENSIONS)), random.uniform(0.5, 1.5, (count, 1))
    noise = random.standard_normal((sum(layout.sizes), DIMENSIONS), np.float32)
    return (centres.repeat(layout.sizes, 0) + widths.repeat(layout.sizes, 0) * noise).astype(np.float32)


@dataclass
class Trial:
    operator: Operator

    @cached_property
    def layout(self) -> Layout:
        """The first pool that the operator doesn't refuse."""
        for shape in POOLS:
            try:
                copy.deepcopy(self.operator).outline(layout := _layout("class", *shape))
            except FsbenchError as error:
                refusal = error
            else:
                return layout
        raise BrokenContractError(f"it refuses all the generated pools, the last because {refusal}")

    def run(self, global_seed: int = 0, blank: bool = False) -> Selection:
        """The operator is given just what its flags ask for, as in a run."""
        whole, novel = Selection.whole(self.layout), _layout("novel", TEST_CLASSES, 8)
        uses_test = self.operator.uses_test_classes
        features = _features(self.layout, 0) if self.operator.needs_features or uses_test else None
        if blank and features is not None:
            features[:] = 0
        test = Selection.whole(novel).training_set([0], _features(novel, 1)) if uses_test else None
        with seeded(global_seed, torch.device("cpu")):
            return whole.after(self.operator, whole.training_set([0], features, test))

    @cached_property
    def result(self) -> Selection:
        return self.run()


def labels(trial: Trial) -> None:
    _ = trial.result


def repeatable(trial: Trial) -> None:
    if trial.run(global_seed=1).layout != trial.result.layout:
        raise BrokenContractError("a second run gives other classes. Draw from `images.random` alone.")


def outline(trial: Trial) -> None:
    if (promised := copy.deepcopy(trial.operator).outline(trial.layout)) is None:
        raise NotApplicableError("it gives none")
    found = trial.result.sizes
    pairs = zip(sorted(found, reverse=True), sorted(promised, reverse=True), strict=False)
    if len(found) > len(promised) or any(real > foreseen for real, foreseen in pairs):
        raise BrokenContractError(
            f"`outline` foresees {len(promised)} classes with {sum(promised):,} images, and `apply` gives more or "
            f"larger ones: {len(found)} with {sum(found):,}. Designs that are possible would be refused."
        )


def equal_features(trial: Trial) -> None:
    if not (trial.operator.needs_features or trial.operator.uses_test_classes):
        raise NotApplicableError("it looks at no features")
    try:
        trial.run(blank=True)
    except BadLabelsError:
        raise
    except FsbenchError:
        pass  # It may refuse them.


CHECKS: list[Check[Trial]] = [
    Check("labels", labels, is_basic=True),
    Check("repeatable", repeatable),
    Check("outline", outline),
    Check("equal features", equal_features),
]
