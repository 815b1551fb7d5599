"""Choosing a split's test images, and those that shots are drawn from, so that no others are embedded."""

from collections.abc import Collection
from math import ceil

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.dataset import Split
from fsbench.data.pool import Pool, open_pool
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError, suggestion

Mask = NDArray[np.bool_]
STRAY_SHARE = 0.01


def is_tested(pool: Pool, share: float) -> Mask:
    """For each row: whether the dataset holds it out or, if it holds out none, whether it is in a class's `share`."""
    if pool.held_out is not None:
        return pool.held_out[pool.order]
    counts = np.array([ceil(round(share * size, 9)) for size in pool.layout.sizes])
    return _places(pool, np.ones(len(pool), bool)) < counts[pool.labels]


def is_spare(pool: Pool, share: float) -> Mask:
    """For each row: whether it may be learned from, being neither a test image nor a copy of one."""
    contents = pool.contents
    return ~np.isin(contents, contents[is_tested(pool, share)])


def is_among(pool: Pool, classes: Collection[str] | None) -> Mask:
    """For each row: whether it is of one of `classes`, if any are given."""
    known = pool.layout.classes
    for name in sorted(set(classes or ()) - set(known)):
        raise FsbenchError(f"there is no class '{name}'. {suggestion(name, known if len(known) < 200 else known[:9])}")
    return np.isin(known, list(classes or known))[pool.labels]


def part_of(pool: Pool, rows: Mask, most: int | None = None) -> Pool:
    """A pool of its own, of `rows` or of the `most` of them in each class."""
    if pool.layout.families:
        raise FsbenchError(
            "rotated classes share their images, which class addition can't allow for. Drop `rotations`."
        )
    kept = np.flatnonzero(rows & (_places(pool, rows) < (most or len(pool))))
    chosen = pool.order[kept]
    items = pool.items[chosen] if hasattr(pool.items, "shape") else [pool.items[item] for item in chosen]
    names = pool.names and [pool.names[item] for item in chosen]
    return open_pool(Split(items, np.array(pool.layout.classes)[pool.labels[kept]], names=names))


def shared_images(pool: Pool, other: Pool) -> int:
    """How many of a pool's images the other has too, or 0 for the few stray duplicates that many datasets have."""
    count = int(np.isin(pool.contents, other.contents).sum())
    return count * (count > STRAY_SHARE * len(pool))


def _places(pool: Pool, rows: Mask) -> Integers:
    """Each row's place in its class, with `rows` first. The order is by content, as names often follow a subclass."""
    order = np.lexsort([pool.contents, ~rows, pool.labels])
    sizes = np.array(pool.layout.sizes)
    return np.argsort(order) - (sizes.cumsum() - sizes)[pool.labels]
