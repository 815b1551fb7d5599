"""A split in its one true order, with a fingerprint of its content."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.dataset import SPLITS, Split
from fsbench.contracts.layout import Layout
from fsbench.data.items import as_items, columns_of, digests_of, holds_paths, is_features
from fsbench.data.selection import Selection
from fsbench.data.stored import Stored
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError, located, suggestion


@dataclass(frozen=True, eq=False)
class Pool:
    """A split's rows, ordered by class name, then file name, then content. Row r is `items[order[r]]`, turned."""

    layout: Layout
    items: Any
    names: Sequence[str] | None  # for each item
    digests: NDArray[np.bytes_]  # for each item: its SHA-256
    order: Integers  # for each row: its item
    turns: Integers  # for each row: quarter turns anticlockwise
    held_out: NDArray[np.bool_] | None = None  # for each item: whether it is among its class's test images

    def __len__(self) -> int:
        return len(self.order)

    def __bool__(self) -> bool:
        return True  # It is never empty, and a selected one mustn't be computed to say so.

    @property
    def holds_features(self) -> bool:
        return is_features(self.items)

    @cached_property
    def labels(self) -> Integers:
        """Each row's class number."""
        return np.arange(len(self.layout.sizes)).repeat(self.layout.sizes)

    @property
    def contents(self) -> NDArray[np.bytes_]:
        """Each row's digest."""
        return self.digests[self.order]

    def name(self, row: int) -> str:
        """A row's file name or, if it has none, its position in the dataset's own order."""
        return self.names[self.order[row]] if self.names else f"#{self.order[row]}"

    def check_unchanged(self) -> None:
        """Call this after reading the files, so that nothing is cached under the fingerprint of other content."""
        if holds_paths(self.items):
            for item in np.flatnonzero(_digests(self.items) != self.digests):
                raise FsbenchError(f"{self.items[item]} changed during the run. Run again.")


class SelectedPool(Pool):
    """Some of a pool's rows under new classes. Which ones is found out only when it matters, as it may take a job."""

    def __init__(self, source: Pool, select: Callable[[], Selection]) -> None:
        self.source, self._select = source, select
        vars(self).update(items=source.items, names=source.names, digests=source.digests, held_out=source.held_out)

    @cached_property
    def selection(self) -> Selection:
        return self._select()

    @cached_property
    def layout(self) -> Layout:
        return self.selection.layout

    @cached_property
    def order(self) -> Integers:
        return self.source.order[self.selection.rows]

    @cached_property
    def turns(self) -> Integers:
        return self.source.turns[self.selection.rows]


def open_pools(splits: Mapping[str, Split]) -> dict[str, Pool]:
    """Order and check what a dataset loaded."""
    if not isinstance(splits, Mapping) or not all(isinstance(split, Split) for split in splits.values()):
        raise FsbenchError("`load` must return a dict from split names to fsbench.Split.")
    pools = {}
    for name, split in splits.items():
        if name not in SPLITS:
            raise FsbenchError(f"there is no split called '{name}'. {suggestion(name, SPLITS)}")
        with located(f"{name} split"):
            pools[name] = open_pool(split)
    for (name, pool), (other_name, other) in combinations(pools.items(), 2):
        if shared := sorted(set(pool.layout.classes) & set(other.layout.classes)):
            restarts = " If each split numbers its classes anew, give them numbers that differ." * shared[0].isdecimal()
            raise FsbenchError(
                f"the {name} and {other_name} splits overlap in {len(shared)} classes, such as '{shared[0]}'. "
                f"Few-shot splits are by class: keep each class in one split.{restarts}"
            )
    return {name: pools[name] for name in SPLITS if name in pools}


def open_pool(split: Split) -> Pool:
    items = as_items(split.items)
    if split.names is None and holds_paths(items):
        split = replace(split, names=[os.path.basename(path) for path in items])
    labels, names, flags = columns_of(split, len(items))
    held_out = None if flags is None else np.array(flags)
    digests = _digests(split.items if isinstance(split.items, Stored) else items)

    classes = {name: number for number, name in enumerate(sorted(set(labels)))}
    numbers = np.array([classes[label] for label in labels])
    order = _true_order(numbers, names, digests, held_out)
    sizes = tuple(np.bincount(numbers).tolist())

    item_shape = getattr(items, "shape", ())[1:] or []
    content = hashlib.sha256(repr((tuple(classes), sizes, split.rotations, item_shape)).encode())
    content.update(digests[order].tobytes().hex().encode())
    content.update(b"" if held_out is None else held_out[order].tobytes())
    layout = Layout(content.hexdigest()[:32], tuple(classes), sizes)
    pool = Pool(layout, items, names, digests, order, np.zeros(len(order), np.int8), held_out)
    return _with_rotations(pool) if split.rotations else pool


def _digests(items: Any) -> NDArray[np.bytes_]:
    """Each as one value, to sort and compare by."""
    return np.ascontiguousarray(digests_of(items)).view("S32").ravel()


def _true_order(
    classes: Integers, names: list[str] | None, digests: NDArray[np.bytes_], held_out: NDArray[np.bool_] | None
) -> Integers:
    """Stable sorts, from the last tie-breaker to the class."""
    order = np.lexsort([digests] if held_out is None else [held_out, digests])
    if names:
        order = np.array(sorted(order.tolist(), key=names.__getitem__))
    return order[np.argsort(classes[order], kind="stable")]


def _with_rotations(pool: Pool) -> Pool:
    if pool.holds_features:
        raise FsbenchError("features can't be rotated. Drop `rotations`.")
    upright = pool.layout
    layout = Layout(
        upright.fingerprint,
        tuple(f"{name}/rot{angle:03}" for name in upright.classes for angle in (0, 90, 180, 270)),
        tuple(size for size in upright.sizes for _ in range(4)),
        tuple(family for family in range(len(upright.sizes)) for _ in range(4)),
    )
    order = np.concatenate([np.tile(items, 4) for items in np.split(pool.order, np.cumsum(upright.sizes)[:-1])])
    turns = (np.arange(len(layout.sizes)) % 4).repeat(layout.sizes)
    return replace(pool, layout=layout, order=order, turns=turns)
