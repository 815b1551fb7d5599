"""Finding the images that a dataset holds more than once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_pool
from fsbench.data.pixels import Pixels
from fsbench.data.pool import Pool
from fsbench.episodes.sampler import Integers
from fsbench.registry.hooks import progress

THUMBNAIL = Preprocessing(size=16, side="both", interpolation="box")
# Two thumbnails show one picture if they differ by at most this share of its contrast.
TOLERANCE = 0.08
SORTINGS, PLANES = 8, 48
ROWS_AT_ONCE = 4096


class Copy(NamedTuple):
    split: str
    label: str
    name: str


def find_duplicates(pools: Mapping[str, Pool], similar: bool = False, threads: int = 1) -> list[list[Copy]]:
    """Groups of items that have the same bytes or, with `similar`, that look the same."""
    if similar:
        groups = _looks(np.concatenate([_thumbnails(pool, threads) for pool in pools.values()]))
    else:
        groups = np.unique(np.concatenate([pool.contents for pool in pools.values()]), return_inverse=True)[1]
    is_repeated = np.bincount(groups)[groups] > 1

    found: dict[int, list[Copy]] = {}
    start = 0
    for split, pool in pools.items():
        for row in np.flatnonzero(is_repeated[start : start + len(pool)]).tolist():
            copy = Copy(split, pool.layout.classes[pool.labels[row]], pool.name(row))
            found.setdefault(groups[start + row], []).append(copy)
        start += len(pool)
    return list(found.values())


def _thumbnails(pool: Pool, threads: int) -> Pixels:
    pixels = np.empty((len(pool), THUMBNAIL.size, THUMBNAIL.size, THUMBNAIL.channels), np.uint8)
    decode_pool(pool, THUMBNAIL, pixels, threads, progress("images", len(pool)))
    return pixels.reshape(len(pool), -1)


def _looks(thumbnails: Pixels) -> Integers:
    """A number for each look. Sorting by the sides of random planes brings lookalikes together, in n log n time."""
    from scipy.sparse import coo_array, csgraph

    count, dimensions = thumbnails.shape
    planes = np.random.default_rng(0).standard_normal((dimensions, SORTINGS * PLANES), np.float32)
    planes -= planes.mean(axis=0)  # So that brightness alone decides no side.
    sides = np.concatenate([np.packbits(thumbnails[rows] @ planes > 0, axis=1) for rows in _chunks(np.arange(count))])
    links = []
    for keys in np.split(sides, SORTINGS, axis=1):
        order = np.lexsort([thumbnails.sum(axis=1), *keys.T[::-1]])
        for pairs in _chunks(np.column_stack([order, np.roll(order, 1)])):
            first, second = thumbnails[pairs.T].astype(np.float32)
            links.append(pairs[np.square(first - second).mean(axis=1) <= TOLERANCE**2 * _contrast(first)])
    ends = np.concatenate(links).T
    return csgraph.connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)), directed=False)[1]


def _contrast(thumbnails: NDArray[np.float32]) -> NDArray[np.float32]:
    """The variance of the grey levels. That of all values would count a plain blue sky as detail."""
    red, green, blue = (thumbnails[:, channel :: THUMBNAIL.channels] for channel in range(THUMBNAIL.channels))
    return ((red + green + blue) / 3).var(axis=1)


def _chunks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE)
