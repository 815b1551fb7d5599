"""Some of a pool's rows under new classes, and how an operator makes one such selection from another."""

import copy
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fsbench.contracts.layout import Layout
from fsbench.contracts.operator import Operator, TrainingSet
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError

MOST_NAMED = 3


class BadLabelsError(FsbenchError):
    """What an operator returned breaks its contract."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Classes are in the order of their first rows, so equal selections are equal however they were numbered."""

    source: Layout
    rows: Integers  # class after class, and ascending within each
    sizes: tuple[int, ...]

    @classmethod
    def whole(cls, source: Layout) -> Self:
        return cls(source, np.arange(sum(source.sizes)), source.sizes)

    @cached_property
    def origins(self) -> Integers:
        """Each row's class in the source."""
        return np.searchsorted(np.cumsum(self.source.sizes), self.rows, side="right")

    @cached_property
    def layout(self) -> Layout:
        """The source's own if nothing has changed, so that its trainings are shared."""
        if self.sizes == self.source.sizes and (np.diff(self.rows) == 1).all():
            return self.source
        content = hashlib.sha256(repr((self.source.fingerprint, self.sizes)).encode())
        content.update(self.rows.astype("<i8").tobytes())
        return Layout(content.hexdigest()[:32], self._names(), self.sizes)

    def training_set(self, seed: Sequence[int], features: Any = None, test: TrainingSet | None = None) -> TrainingSet:
        """What an operator is shown. `features` has a row for each of the source's."""
        read: Callable[[slice], Any] | None = None if features is None else lambda span: features[self.rows[span]]
        return TrainingSet(self.layout, np.random.RandomState(np.random.MT19937(seed)), read, test)

    def after(self, operator: Operator, images: TrainingSet) -> "Selection":
        """What the operator makes of `images`, which show this selection."""
        operator = copy.deepcopy(operator)
        operator.outline(self.layout)
        labels = _checked(operator, np.asarray(operator.apply(images)), len(self.rows))
        kept = np.flatnonzero(labels != operator.LEFT_OUT)
        kept = kept[np.argsort(self.rows[kept], kind="stable")]
        _, firsts, numbers, sizes = np.unique(labels[kept], return_index=True, return_inverse=True, return_counts=True)
        rows = self.rows[kept[np.argsort(firsts[numbers], kind="stable")]]
        return Selection(self.source, rows, tuple(sizes[np.argsort(firsts)].tolist()))

    def _names(self) -> tuple[str, ...]:
        """Such as `apple`, `apple/2` for a part of a class, and `apple+pear` for a group."""
        names = []
        for origins in np.split(self.origins, np.cumsum(self.sizes)[:-1]):
            members = [self.source.classes[origin] for origin in np.unique(origins)]
            if len(members) > MOST_NAMED:
                members[MOST_NAMED - 1 :] = [f"{len(members) - MOST_NAMED + 1} more"]
            names.append("+".join(members))
        counts, so_far = Counter(names), Counter[str]()
        for number, name in enumerate(names):
            so_far[name] += 1
            names[number] = f"{name}/{so_far[name]}" if counts[name] > 1 else name
        return tuple(names)


@dataclass(frozen=True, eq=False)
class SelectedRows:
    """Reads as an array of just some of another's rows."""

    array: Any
    rows: Integers

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        return self.array[self.rows[rows]]


def _checked(operator: Operator, labels: Any, count: int) -> Integers:
    if labels.shape != (count,) or labels.dtype.kind not in "iu":
        raise BadLabelsError(
            f"`apply` must return a whole number for each of the {count:,} images, not {labels.dtype} of shape "
            f"{labels.shape}."
        )
    if labels.min() < operator.LEFT_OUT:
        raise BadLabelsError(f"`apply` returned the class {labels.min()}. Number classes from 0, or give `LEFT_OUT`.")
    dropped = int((labels == operator.LEFT_OUT).sum())
    if dropped and not operator.drops_images:
        raise BadLabelsError(f"it left out {dropped:,} images. If it is meant to, set `drops_images = True`.")
    if dropped == count:
        raise BadLabelsError("it left out every image. Loosen its parameters.")
    return labels
