"""Decoding a pool's images, and naming those that are damaged."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image, UnidentifiedImageError

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.arrays import RowWriter
from fsbench.data.pixels import Pixels, decode, refusing_truncated_files
from fsbench.data.pool import Pool
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError

ITEMS_PER_TASK = 32
# Threads that decode small images only fight over Python's lock. Each needs this much of an image's time.
SECONDS_PER_THREAD = 0.0005
MOST_NAMED = 10


def decode_pool(
    pool: Pool, wanted: Preprocessing, out: Pixels | RowWriter, threads: int, report: Callable[[int], None]
) -> None:
    """Fill `out`, which is (rows, size, size, channels). An item that serves several rows is decoded once."""
    rows_of_item = np.argsort(pool.order, kind="stable").reshape(len(pool.items), -1)
    rows_of_item = rows_of_item[np.argsort(rows_of_item[:, 0])]
    damaged: dict[int, str] = {}

    def decode_some(groups: Integers) -> int:
        for rows in groups:
            item = pool.items[pool.order[rows[0]]]
            try:
                pixels = decode(item, wanted)
            except Exception as error:  # Pillow's decoders raise errors of many types.
                damaged[rows[0]] = _complaint(pool, rows[0], error)
                continue
            for row in rows:
                out[row] = np.rot90(pixels, pool.turns[row]) if pool.turns[row] else pixels
        return groups.size

    first, *others = np.split(rows_of_item, range(ITEMS_PER_TASK, len(rows_of_item), ITEMS_PER_TASK))
    with refusing_truncated_files():
        Image.preinit()
        began = time.thread_time()
        report(done := decode_some(first))
        worthwhile = int((time.thread_time() - began) / len(first) / SECONDS_PER_THREAD)
        with ThreadPoolExecutor(max(1, min(threads, worthwhile))) as workers:
            for count in workers.map(decode_some, others):
                report(done := done + count)
    if damaged:
        named = [damaged[row] for row in sorted(damaged)[:MOST_NAMED]]
        rest = [f"and {len(damaged) - len(named):,} more"] * (len(damaged) > len(named))
        raise FsbenchError(f"{'; '.join(named + rest)}. Replace or remove {'them' if len(damaged) > 1 else 'it'}.")


def decode_row(pool: Pool, row: int, wanted: Preprocessing) -> Pixels:
    """What `decode_pool` gives for one row."""
    try:
        with refusing_truncated_files():
            return np.rot90(decode(pool.items[pool.order[row]], wanted), pool.turns[row])
    except Exception as error:
        raise FsbenchError(f"{_complaint(pool, row, error)}. Replace or remove it.") from error


def _complaint(pool: Pool, row: int, error: Exception) -> str:
    item = pool.items[pool.order[row]]
    is_file = not isinstance(item, bytes | np.ndarray)
    name = item if is_file else f"{pool.name(row)} of class '{pool.layout.classes[pool.labels[row]]}'"
    cause = "its format is not recognised" if isinstance(error, UnidentifiedImageError) else error
    return f"{name} is not a readable image ({cause})"
