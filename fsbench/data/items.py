"""The forms in which a split may give its items, brought to three: files or bytes, uint8 images, float32 features."""

import hashlib
import os
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.cache.contents import raw_file_digests
from fsbench.contracts.dataset import Split
from fsbench.data.stored import Stored
from fsbench.errors import FsbenchError

CHECKED_AT_ONCE = 4096


def as_items(items: Any, first_row: int = 0) -> Any:
    """A sequence of paths or bytes, uint8 (height, width, channels) images, or a float32 array."""
    if getattr(items, "ndim", 1) == 0 or len(items) == 0:
        raise FsbenchError("it is empty. Add images, or leave the split out.")
    if isinstance(items, Stored):  # These were checked when they were stored.
        return items.as_array() if items.dtype == np.dtype(np.float32).str else items
    if isinstance(next(iter(items)), str | os.PathLike | bytes):
        return items.tolist() if hasattr(items, "tolist") else items
    if hasattr(items, "detach"):
        items = items.detach().cpu()
        items = items.float() if items.is_floating_point() else items
    try:
        array = np.asarray(items)
    except (ValueError, TypeError, RuntimeError) as error:
        raise FsbenchError(f"the items don't form one array ({error}). Give them all one shape.") from error
    if array.dtype.kind not in "biuf" or array.ndim < 2 or array.size == 0:
        raise FsbenchError(f"the items are {array.dtype} of shape {array.shape}. Give numbers, a row for each image.")
    return _as_images(array) if array.dtype == np.uint8 and array.ndim > 2 else _as_features(array, first_row)


def is_features(items: Any) -> bool:
    return isinstance(items, np.ndarray) and items.dtype == np.float32


def holds_paths(items: Any) -> bool:
    return isinstance(items[0], str | os.PathLike)


def digests_of(items: Any) -> NDArray[np.uint8]:
    """The SHA-256 of each item, as an (items, 32) array."""
    if isinstance(items, Stored):
        return items.entries["digest"]
    if holds_paths(items):
        return raw_file_digests(items)
    digests = b"".join(hashlib.sha256(item if isinstance(item, bytes) else item.tobytes()).digest() for item in items)
    return np.frombuffer(digests, np.uint8).reshape(-1, 32)


def columns_of(split: Split, count: int) -> tuple[list[str], list[str] | None, list[bool] | None]:
    """A split's labels, names and held-out flags as plain lists, each checked to have `count` values."""
    labels = _texts(split.labels, "labels")
    names = None if split.names is None else _texts(split.names, "names")
    held_out = None if split.held_out is None else np.asarray(split.held_out, bool).ravel().tolist()
    columns: dict[str, Sequence[Any] | None] = {"labels": labels, "names": names, "held-out flags": held_out}
    for what, column in columns.items():
        if column is not None and len(column) != count:
            raise FsbenchError(f"there are {count} items but {len(column)} {what}. Give one for each item.")
    return labels, names, held_out


def _texts(values: Any, what: str) -> list[str]:
    """Labels or names as text, so that 3, 3.0, [3], "3" and b"3" are one class, as are two encodings of an accent."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise FsbenchError(f"the {what} are a single value. Give one for each item.")
    texts = (value if type(value) is str else _text(value, what, position) for position, value in enumerate(values))
    return [unicodedata.normalize("NFC", text) for text in texts]


def _text(value: Any, what: str, position: int) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    value = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | bytes | int):
        remedy = "If they are one-hot, take `argmax(1)`." if isinstance(value, list) else "Correct it."
        raise FsbenchError(f"{what} must be texts or whole numbers, but #{position} is {value!r:.60}. {remedy}")
    return os.fsdecode(value) if isinstance(value, bytes) else str(value)


def _as_images(array: Any) -> Any:
    if array.ndim == 3:
        return array[..., None]
    if array.ndim == 4 and array.shape[3] in (1, 3):
        return array
    if array.ndim == 4 and array.shape[1] in (1, 3):
        return array.transpose(0, 2, 3, 1)
    raise FsbenchError(f"uint8 images of shape {array.shape} have no axis of 1 or 3 channels. Give grey or RGB images.")


def _as_features(array: Any, first_row: int) -> Any:
    with np.errstate(over="ignore"):
        features = array.astype(np.float32, copy=False)
    for start in range(0, len(features), CHECKED_AT_ONCE):
        if not (finite := np.isfinite(features[start : start + CHECKED_AT_ONCE])).all():
            row = first_row + start + np.argwhere(~finite)[0, 0]
            raise FsbenchError(f"row {row} of the features holds NaN or infinity. Extract it again, or remove it.")
    return features
