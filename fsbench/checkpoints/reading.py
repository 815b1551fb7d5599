"""A checkpoint file as named tensors. Nothing in it is run."""

import argparse
import pickle
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from fsbench.errors import FsbenchError, describe

MAX_DEPTH = 8
# What DataParallel, DistributedDataParallel and torch.compile put into names.
WRAPPERS = {"module", "_orig_mod"}
REMEDY = "Save the weights alone, with `torch.save(model.state_dict(), path)` or as .safetensors."


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """All its tensors, by dotted name: `{"model": {"module.fc.bias": ...}}` holds "model.fc.bias"."""
    try:
        content = safetensors.torch.load_file(path) if path.suffix.lower() == ".safetensors" else _unpickle(path)
    except Exception as error:  # A damaged file fails in many ways.
        refused = isinstance(error, pickle.UnpicklingError) and re.search(r"GLOBAL (\S+)", str(error))
        if refused:
            raise FsbenchError(f"it holds a {refused[1]}, and loading that could run code. {REMEDY}") from error
        cause = describe(error).splitlines()[0].split(". ")[0]
        raise FsbenchError(
            f"it is damaged, no checkpoint, or saved with another `pickle_protocol` ({cause}). {REMEDY}"
        ) from error
    named = list(_tensors(content, "", set()))
    tensors = {unwrapped(name): tensor for name, tensor in named}
    if not tensors:
        raise FsbenchError(f"it holds no named tensors. {REMEDY}")
    if len(tensors) < len(named):
        raise FsbenchError(f"it names some weights twice, with and without `module.`. {REMEDY}")
    return tensors


def unwrapped(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in WRAPPERS)


def _unpickle(path: Path) -> Any:
    with torch.serialization.safe_globals(_harmless()), warnings.catch_warnings(action="ignore"):
        return torch.load(path, map_location="cpu", weights_only=True)


def _harmless() -> list[Any]:
    """What training scripts save beside their weights: their options, and scores as NumPy values."""
    makers: list[Any] = [np.float64(0).__reduce__()[0], np.empty(0).__reduce__()[0]]
    as_numpy_1 = [(maker, f"numpy.core.multiarray.{maker.__name__}") for maker in makers]
    dtypes = {type(np.dtype(code)) for code in "?bBhHiIlLqQefdSU"}
    paths = [(PurePosixPath, f"{module}.PosixPath") for module in ("pathlib", "pathlib._local")]
    plain = [argparse.Namespace, defaultdict, dict, list, np.ndarray, np.dtype, torch.torch_version.TorchVersion]
    return [*plain, *makers, *as_numpy_1, *dtypes, *paths]


def _tensors(value: Any, name: str, seen: set[int], depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor) and name:
        yield name, value.detach()
    elif isinstance(value, Mapping) and depth < MAX_DEPTH and id(value) not in seen:
        seen.add(id(value))
        for key, item in value.items():
            yield from _tensors(item, f"{name}.{key}" if name else str(key), seen, depth + 1)
