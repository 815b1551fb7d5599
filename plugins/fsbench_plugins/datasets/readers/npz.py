"""Reading the arrays of an npz file a piece at a time."""

import math
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from fsbench import FsbenchError, Split, read_pickle

PIECE_BYTES = 2**24
ROWS_PER_PIECE = 1024


def array_names(file: Path) -> list[str]:
    with zipfile.ZipFile(file) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def array_pieces(file: Path, name: str) -> Iterator[Any]:
    """An array's rows, in pieces. Arrays of objects are pickles, so they go through the allow-list."""
    with zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        shape, by_column, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(stream)
        if not shape or not math.prod(shape):
            raise FsbenchError(f"`{name}` has the shape {shape}. Give it a row for each image.")
        if dtype.hasobject:
            yield _unboxed(read_pickle(stream), name)
        elif by_column:
            yield np.frombuffer(stream.read(), dtype).reshape(shape, order="F")
        else:
            row_bytes = math.prod(shape[1:]) * dtype.itemsize
            while content := stream.read(row_bytes * max(1, PIECE_BYTES // row_bytes)):
                yield np.frombuffer(content, dtype).reshape(-1, *shape[1:])


def _unboxed(objects: Any, name: str) -> Any:
    """pandas gives arrays of objects for a column of texts, and for one of vectors."""
    if objects.ndim == 1 and np.ndim(objects[0]) == 0:
        return objects
    try:
        return np.array(objects.tolist())
    except ValueError as error:
        raise FsbenchError(f"the rows of `{name}` differ in length. Give them all one length.") from error


def in_pieces(rows: Any) -> Iterator[Any]:
    return (rows[start : start + ROWS_PER_PIECE] for start in range(0, len(rows), ROWS_PER_PIECE))


def labelled(pieces: Iterable[Any], labels: Any, names: Any = None) -> Iterator[Split]:
    """Each piece of an array with its own stretch of the labels."""
    stop = 0
    for piece in pieces:
        start, stop = stop, stop + len(piece)
        if stop <= len(labels) and (names is None or stop <= len(names)):
            yield Split(piece, labels[start:stop], names=None if names is None else names[start:stop])
    for what, column in {"labels": labels, "names": names}.items():
        if column is not None and len(column) != stop:
            raise FsbenchError(f"there are {stop} items but {len(column)} {what}. Give one for each item.")
