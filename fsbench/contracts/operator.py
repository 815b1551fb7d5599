"""What a training-set operator implements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fsbench.contracts.component import Component
from fsbench.contracts.layout import Layout
from fsbench.errors import FsbenchError

Vectors = NDArray[np.float32]


class Operator(Component):
    """A step of a training set's design: it chooses images, or changes their classes. `apply` is all that it needs.

    A flag that depends on a parameter can be set in `__post_init__`.
    """

    kind = "operator"

    LEFT_OUT: ClassVar[int] = -1

    needs_features = False
    """Whether it looks at reference features. The suite then names their backbone, as `features`."""
    uses_test_classes = False
    """Whether it looks at the test classes' features too. Its rows are then analyses, which are not ranked."""
    drops_images = False
    """Whether it may leave images out."""

    def apply(self, images: TrainingSet) -> ArrayLike:
        """Each image's new class, as any whole number from 0 up, or `LEFT_OUT`."""
        raise NotImplementedError

    def outline(self, layout: Layout) -> Sequence[int] | None:
        """Raise FsbenchError for classes that it can't work on, and give the sizes of those that it will make.

        This is how a design is refused before anything trains. Where the sizes depend on the features, give the most
        that the largest class, the second largest and so on may have. With None, the steps after this one are checked
        only once the features exist.
        """
        return None


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training images as the steps before have left them, numbered class after class."""

    layout: Layout
    random: np.random.RandomState
    """Seeded by the training's seed. Unlike a `Generator`, it draws the same in every version of NumPy."""
    _read: Callable[[slice], Vectors] | None = None
    _test: TrainingSet | None = None

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each image's class number."""
        return np.arange(len(self.layout.sizes)).repeat(self.layout.sizes)

    @cached_property
    def spans(self) -> list[slice]:
        """Where each class's images lie."""
        ends = np.cumsum(self.layout.sizes).tolist()
        return [slice(end - size, end) for end, size in zip(ends, self.layout.sizes, strict=True)]

    def features(self, span: slice) -> Vectors:
        """Some images' reference features, at unit length. They are read from disk, so a pool may exceed memory."""
        if self._read is None:
            raise FsbenchError("it looks at features without saying so. Set `needs_features = True`.")
        return _unit(self._read(span))

    @cached_property
    def class_vectors(self) -> Vectors:
        """The mean of each class's unit features."""
        return np.stack([self.features(span).mean(0) for span in self.spans])

    @property
    def class_directions(self) -> Vectors:
        """The class vectors at unit length."""
        return _unit(self.class_vectors)

    @property
    def diversity(self) -> Vectors:
        """For each class, the mean cosine distance from its images to its vector."""
        return 1 - np.linalg.norm(self.class_vectors, axis=1)

    @property
    def test_distances(self) -> Vectors:
        """The cosine distances between class vectors: (classes, test classes)."""
        if self._test is None:
            raise FsbenchError("it looks at the test classes without saying so. Set `uses_test_classes = True`.")
        return 1 - self.class_directions @ self._test.class_directions.T

    def keep(self, classes: Any) -> NDArray[np.intp]:
        """What `apply` returns to keep just the classes with these numbers."""
        return np.where(np.isin(self.labels, classes), self.labels, Operator.LEFT_OUT)


def _unit(vectors: Vectors) -> Vectors:
    """Rows at length 1. A zero stays zero."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
