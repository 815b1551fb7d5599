"""Choosing classes at random, or by their distance from the test classes."""

import numpy as np
from numpy.typing import ArrayLike

from fsbench import TrainingSet
from fsbench_plugins.operators.base import ClassChoice


class RandomClasses(ClassChoice):
    """Keep classes that are drawn at random. Each seed draws its own, and a smaller draw is part of a larger."""

    def choose(self, images: TrainingSet) -> ArrayLike:
        return images.random.permutation(len(images.layout.sizes))[: self.classes]


class Closest(ClassChoice):
    """Keep the classes that are closest to the test classes. An analysis: it is not ranked.

    It works in rounds. In each, every test class gets one class, the closest pairs first, so that a test class with
    many near neighbours doesn't take all the places.
    """

    needs_features = uses_test_classes = True

    def choose(self, images: TrainingSet) -> list[int]:
        distances = images.test_distances.T.copy()
        targets, nearest, chosen = np.arange(len(distances)), distances.argmin(1), []
        waiting = targets[:0]
        for _ in range(self.classes):
            waiting = waiting if len(waiting) else targets
            served = waiting[distances[waiting, nearest[waiting]].argmin()]
            chosen.append(taken := int(nearest[served]))
            waiting = waiting[waiting != served]
            distances[:, taken], bereft = np.inf, nearest == taken
            nearest[bereft] = distances[bereft].argmin(1)
        return chosen


class Farthest(ClassChoice):
    """Keep the classes that are farthest from their nearest test class. An analysis: it is not ranked."""

    needs_features = uses_test_classes = True

    def choose(self, images: TrainingSet) -> ArrayLike:
        return np.argsort(-images.test_distances.min(1), kind="stable")[: self.classes]
