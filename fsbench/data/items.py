"""The forms in which a split may give its items, brought to three: files or bytes, uint8 images, float32 features."""

import os
from typing import Any

import numpy as np

from fsbench.errors import FsbenchError

CHECKED_AT_ONCE = 4096


def as_items(items: Any) -> Any:
    """A sequence of paths or bytes, a uint8 (images, height, width, channels) array, or a float32 array."""
    if getattr(items, "ndim", 1) == 0 or len(items) == 0:
        raise FsbenchError("it is empty. Add images, or leave the split out.")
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
    return _as_images(array) if array.dtype == np.uint8 and array.ndim > 2 else _as_features(array)


def is_features(items: Any) -> bool:
    return isinstance(items, np.ndarray) and items.dtype == np.float32


def _as_images(array: Any) -> Any:
    if array.ndim == 3:
        return array[..., None]
    if array.ndim == 4 and array.shape[3] in (1, 3):
        return array
    if array.ndim == 4 and array.shape[1] in (1, 3):
        return array.transpose(0, 2, 3, 1)
    raise FsbenchError(f"uint8 images of shape {array.shape} have no axis of 1 or 3 channels. Give grey or RGB images.")


def _as_features(array: Any) -> Any:
    with np.errstate(over="ignore"):
        features = array.astype(np.float32, copy=False)
    for start in range(0, len(features), CHECKED_AT_ONCE):
        if not (finite := np.isfinite(features[start : start + CHECKED_AT_ONCE])).all():
            row = start + np.argwhere(~finite)[0, 0]
            raise FsbenchError(f"row {row} of the features holds NaN or infinity. Extract it again, or remove it.")
    return features
