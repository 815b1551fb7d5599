"""A split in its one true order, with a fingerprint of its content."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from fsbench.cache.contents import file_digests
from fsbench.contracts.dataset import SPLITS, Split
from fsbench.contracts.layout import Layout
from fsbench.data.items import as_items, is_features
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError, located, suggestion


@dataclass(frozen=True, eq=False)
class Pool:
    """A split's rows, ordered by class name, then file name, then content. Row r is `items[order[r]]`, turned."""

    layout: Layout
    items: Any
    names: Sequence[str] | None  # for each item
    digests: Sequence[str]  # for each item
    order: Integers  # for each row: its item
    turns: Integers  # for each row: quarter turns anticlockwise

    def __len__(self) -> int:
        return len(self.order)

    @property
    def holds_features(self) -> bool:
        return is_features(self.items)

    @cached_property
    def labels(self) -> Integers:
        """Each row's class number."""
        return np.arange(len(self.layout.sizes)).repeat(self.layout.sizes)

    def name(self, row: int) -> str:
        """A row's file name or, if it has none, its position in the dataset's own order."""
        return self.names[self.order[row]] if self.names else f"#{self.order[row]}"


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
            raise FsbenchError(
                f"the {name} and {other_name} splits overlap in {len(shared)} classes, such as '{shared[0]}'. "
                "Few-shot splits are by class: keep each class in one split."
            )
    return pools


def open_pool(split: Split) -> Pool:
    items, labels = as_items(split.items), _texts(split.labels, "labels")
    from_files = isinstance(items[0], str | os.PathLike)
    given_names = [os.path.basename(path) for path in items] if from_files and split.names is None else split.names
    names = None if given_names is None else _texts(given_names, "names")
    for what, column in (("labels", labels), ("names", names or labels)):
        if len(column) != len(items):
            raise FsbenchError(f"there are {len(items)} items but {len(column)} {what}. Give one for each item.")

    digests = file_digests(items) if from_files else [_digest(item) for item in items]
    order = np.array(sorted(range(len(items)), key=lambda i: (labels[i], names[i] if names else "", digests[i])))
    classes, sizes = zip(*sorted(Counter(labels).items()), strict=True)

    content = hashlib.sha256(repr((classes, sizes, split.rotations, getattr(items, "shape", [0])[1:])).encode())
    content.update("".join(digests[item] for item in order).encode())
    layout = Layout(content.hexdigest()[:32], classes, sizes)
    pool = Pool(layout, items, names, digests, order, np.zeros(len(order), np.int8))
    return _with_rotations(pool) if split.rotations else pool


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
    return Pool(layout, pool.items, pool.names, pool.digests, order, turns)


def _digest(item: Any) -> str:
    return hashlib.sha256(item if isinstance(item, bytes) else item.tobytes()).hexdigest()


def _texts(values: Any, what: str) -> list[str]:
    """Labels or names as text, so that 3, 3.0, "3" and b"3" are one class, as are two encodings of an accent."""
    texts = []
    for position, value in enumerate(values.tolist() if hasattr(values, "tolist") else values):
        value = value.item() if getattr(value, "shape", None) == () else value
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, str | bytes | int):
            raise FsbenchError(f"{what} must be a flat list of texts or whole numbers, but #{position} is {value!r}.")
        texts.append(unicodedata.normalize("NFC", os.fsdecode(value) if isinstance(value, bytes) else str(value)))
    return texts
