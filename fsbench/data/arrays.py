"""Arrays in .npy files that may be far larger than memory."""

import errno
import mmap
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fsbench.errors import NO_ROOM, FsbenchError

# An array up to this size may stay in memory whole.
SMALL_BYTES = 2**29


class RowWriter:
    """Takes rows in any order, from any thread. A memory map would do too, but a full disk kills it with SIGBUS."""

    def __init__(self, file: BinaryIO, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        self._file, self._dtype, self._lock = file, dtype, threading.Lock()
        self._start, self._row_bytes = file.tell(), prod(shape[1:]) * dtype.itemsize

    def __setitem__(self, row: int, values: NDArray[Any]) -> None:
        """Write one row, or several from `row` on."""
        content = np.ascontiguousarray(values, self._dtype).data
        with self._lock:
            self._file.seek(self._start + int(row) * self._row_bytes)
            self._file.write(content)


@contextmanager
def writing_rows(path: Path, shape: tuple[int, ...], dtype: DTypeLike) -> Iterator[RowWriter]:
    """A new array file. A disk that lacks the room is an error, at the start if that can be told."""
    needed = prod(shape) * np.dtype(dtype).itemsize
    no_room = FsbenchError(
        f"the cache's disk has no room for {needed / 1e9:.3g} GB of {path.stem}. "
        "Free some, or set FSBENCH_CACHE to a folder on a larger disk."
    )
    if shutil.disk_usage(path.parent).free < needed:
        raise no_room from OSError(errno.ENOSPC, "No space left on device")
    try:
        with path.open("wb") as file:
            yield RowWriter(file, shape, np.dtype(dtype))
    except OSError as error:
        if error.errno in NO_ROOM:
            raise no_room from error
        raise


def write_batches(path: Path, batches: Iterable[NDArray[Any]], count: int) -> None:
    """Store `count` rows that come in order."""
    batches = iter(batches)
    first = next(batches)
    with writing_rows(path, (count, *first.shape[1:]), first.dtype) as rows:
        rows[0], done = first, len(first)
        for batch in batches:
            rows[done] = batch
            done += len(batch)


def load_private(path: Path) -> NDArray[Any]:
    """An array whose changes reach no one else. A large one stays on disk until it is read."""
    return np.load(path, None if path.stat().st_size <= SMALL_BYTES else "c")


class RowReader:
    """Gives copies of rows. It lets go of a large file's pages, which job schedulers would count as our memory."""

    def __init__(self, path: Path) -> None:
        self._array = np.load(path, "r")
        self._lets_go = self._array.nbytes > SMALL_BYTES and hasattr(mmap, "MADV_DONTNEED")

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        values = np.array(self._array[rows])
        if self._lets_go:
            self._array.base.madvise(mmap.MADV_DONTNEED)
        return values
