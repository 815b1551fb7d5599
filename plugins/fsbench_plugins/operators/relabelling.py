"""Changing the classes and keeping every image: splitting classes, and grouping them."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveFloat, PositiveInt

from fsbench import FsbenchError, Layout, Operator, TrainingSet
from fsbench_plugins.operators.base import CITATION
from fsbench_plugins.operators.partitions import Numbers, bisected, clustered, dealt, paired


class Relabelling(Operator):
    citation = CITATION

    by: Literal["balanced", "kmeans", "random"] = "balanced"
    """`balanced` is the paper's method. `kmeans`, whose classes are uneven, and `random` are for comparison."""
    iterations: PositiveInt = 20
    """Of K-means."""

    def settle(self, factor: int) -> None:
        if self.by == "balanced" and factor.bit_count() != 1:
            raise ValueError(f"`by: balanced` works in halves, and {factor} is no power of 2. Take 2, 4, 8 and so on")
        self.needs_features = factor > 1 and self.by != "random"


class SplitClasses(Relabelling):
    """Split each class into equal parts, by halving it along its first principal component again and again."""

    parts: PositiveInt
    """How many classes each one becomes."""

    def __post_init__(self) -> None:
        self.settle(self.parts)

    def outline(self, layout: Layout) -> Sequence[int]:
        size, name = min(zip(layout.sizes, layout.classes, strict=True))
        if size < self.parts:
            raise FsbenchError(f"'{name}' has {size} images, too few to split into {self.parts} parts. Ask for fewer.")
        if self.by == "kmeans":
            return [most for size in layout.sizes for most in _at_most(size, self.parts)]
        return [(size + part) // self.parts for size in layout.sizes for part in range(self.parts)]

    def apply(self, images: TrainingSet) -> ArrayLike:
        return images.labels * self.parts + np.concatenate([self._parts(images, span) for span in images.spans])

    def _parts(self, images: TrainingSet, span: slice) -> Numbers:
        if not self.needs_features:
            return dealt(span.stop - span.start, self.parts, images.random)
        if self.by == "kmeans":
            return clustered(images.features(span), self.parts, self.iterations, images.random)
        return bisected(images.features(span), self.parts)


class GroupClasses(Relabelling):
    """Merge classes into equal groups, by pairing the closest ones and then pairing the pairs."""

    size: PositiveInt
    """How many classes become one."""

    def __post_init__(self) -> None:
        self.settle(self.size)

    def outline(self, layout: Layout) -> Sequence[int]:
        count = len(layout.sizes)
        if count % self.size:
            raise FsbenchError(
                f"{count:,} classes don't divide into groups of {self.size}. "
                f"Keep a multiple of {self.size} in a step before this one, or change the groups."
            )
        if self.size == 1:
            return layout.sizes
        if self.by == "kmeans":
            return _at_most(sum(layout.sizes), count // self.size)
        # The n-th largest group is at most the mean of the n largest.
        totals = np.cumsum(sorted(layout.sizes, reverse=True))[self.size - 1 :: self.size]
        return (totals // np.arange(1, len(totals) + 1)).tolist()

    def apply(self, images: TrainingSet) -> ArrayLike:
        count = len(images.layout.sizes)
        if not self.needs_features:
            groups = dealt(count, count // self.size, images.random)
        elif self.by == "kmeans":
            groups = clustered(images.class_vectors, count // self.size, self.iterations, images.random)
        else:
            groups = paired(images.class_vectors, self.size)
        return groups[images.labels]


class Relabel(Relabelling):
    """Split or group by one ratio, so that a grid can run from fewer classes to more."""

    ratio: PositiveFloat
    """Classes after, over classes before: 4 splits each into four, 0.25 groups by four, and 1 changes nothing."""

    def __post_init__(self) -> None:
        factor = max(self.ratio, 1 / self.ratio)
        if not (math.isfinite(factor) and math.isclose(factor, round(factor), rel_tol=1e-3)):
            raise ValueError(f"`ratio` is {self.ratio:g}. Give a whole number or one over it, such as 4 or 0.25")
        self._factor = round(factor)
        self.settle(self._factor)

    def _operator(self) -> Operator:
        if self.ratio > 1:
            return SplitClasses(parts=self._factor, by=self.by, iterations=self.iterations)
        return GroupClasses(size=self._factor, by=self.by, iterations=self.iterations)

    def outline(self, layout: Layout) -> Sequence[int] | None:
        return self._operator().outline(layout)

    def apply(self, images: TrainingSet) -> ArrayLike:
        return self._operator().apply(images)


def _at_most(images: int, clusters: int) -> list[int]:
    """However uneven the clusters, the n-th largest holds no more than an n-th of the images."""
    return [images // place for place in range(1, clusters + 1)]
