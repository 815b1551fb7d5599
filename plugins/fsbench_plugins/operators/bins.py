"""Choosing classes by how diverse or difficult they are, with or without the correction for closeness."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveFloat, PositiveInt

from fsbench import FsbenchError, Layout, TrainingSet
from fsbench_plugins.operators.base import ClassChoice

SCORED_AT_ONCE = 2048


class FromBin(ClassChoice):
    """Sorts the classes by a measure, cuts them into equal bins, and draws from one. Any left over are in no bin."""

    needs_features = True

    bin: PositiveInt
    """Which bin to draw from: 1 has the lowest values, and `bins` the highest."""
    bins: Annotated[int, Field(ge=2)] = 10
    match_closeness: bool = False
    """Draw classes that are as far from the test classes as those of any other bin would be. That is an analysis."""
    band_rank: PositiveInt = 6
    """With `match_closeness`: the band of distances ends below every bin's class that is this far from its top."""
    band_classes: PositiveInt = 100
    """The band is widened downwards until every bin has this many classes in it."""
    band_step: PositiveFloat = 0.001
    """By how much at a time."""

    def __post_init__(self) -> None:
        if self.bin > self.bins:
            raise ValueError(f"`bin` is {self.bin}, and there are {self.bins} `bins`. Lower it")
        self.uses_test_classes = self.match_closeness

    def measure(self, images: TrainingSet) -> NDArray[Any]:
        raise NotImplementedError

    def outline(self, layout: Layout) -> Sequence[int]:
        if self.classes > (room := len(layout.sizes) // self.bins):
            raise FsbenchError(
                f"`classes` is {self.classes:,}, and each of {self.bins} bins has {room:,} of the "
                f"{len(layout.sizes):,} classes. Lower `classes` or `bins`."
            )
        return super().outline(layout)

    def choose(self, images: TrainingSet) -> ArrayLike:
        order = np.argsort(self.measure(images), kind="stable")
        bins = order[: len(order) // self.bins * self.bins].reshape(self.bins, -1)
        own = bins[self.bin - 1]
        if not self.match_closeness:
            return images.random.permutation(own)[: self.classes]

        distances = images.test_distances.min(1).astype(np.float64)
        low, high, is_inside = self.band(distances[bins])
        if (fewest := is_inside.sum(1).min()) < self.classes:
            raise FsbenchError(
                f"one bin has only {fewest} classes at the distances from the test classes that all bins reach. "
                "Lower `classes` or `bins`."
            )
        unused, chosen = own[is_inside[self.bin - 1]], []
        # Every bin draws the same values from a seed, which is what matches them.
        for wanted in images.random.uniform(low, high, self.classes):
            chosen.append(unused[np.abs(distances[unused] - wanted).argmin()])
            unused = unused[unused != chosen[-1]]
        return chosen

    def band(self, distances: NDArray[np.float64]) -> tuple[float, float, NDArray[np.bool_]]:
        """A range of distances that every bin reaches, and which of the (bins, classes) lie in it."""
        descending, needed = -np.sort(-distances), max(self.band_classes, self.classes)
        high = descending[:, : self.band_rank].min()
        below = [own[own < high] for own in descending]
        if min(map(len, below)) >= needed:
            lowest = min(own[needed - 1] for own in below)
            low = high - self.band_step * ((high - lowest) // self.band_step + 1)
            return low, high, (low < distances) & (distances < high)
        # A small pool has no classes to spare, so it gets the whole overlap of its bins.
        low, high = descending[:, -1].max(), descending[:, 0].min()
        if low >= high:
            raise FsbenchError("the bins share no range of distances from the test classes. Lower `bins`.")
        return low, high, (low <= distances) & (distances <= high)


class Diversity(FromBin):
    """Keep classes from one bin of diversity: the mean cosine distance from a class's images to its vector."""

    def measure(self, images: TrainingSet) -> NDArray[Any]:
        return images.diversity


class Difficulty(FromBin):
    """Keep classes from one bin of difficulty: the share of a class's images that are nearer to another's vector."""

    def measure(self, images: TrainingSet) -> NDArray[Any]:
        weights, labels = images.class_directions.T, images.labels
        blocks = (slice(start, start + SCORED_AT_ONCE) for start in range(0, len(labels), SCORED_AT_ONCE))
        answers = np.concatenate([(images.features(block) @ weights).argmax(1) for block in blocks])
        return np.bincount(labels, answers != labels) / images.layout.sizes
