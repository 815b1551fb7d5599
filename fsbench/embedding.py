"""From decoded images to features, and from features to what a method tests on."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.arrays import SMALL_BYTES, load_private, write_batches
from fsbench.errors import FsbenchError
from fsbench.files import cache_folder
from fsbench.hardware import autocast, batches_that_fit, seeded, sent, true_float32
from fsbench.inference.frozen import frozen

# Small batches keep a CPU's activations in cache.
CPU_BATCH_PIXELS = 2**17
ACCELERATOR_BATCH_PIXELS = 2**23
MIN_BATCH, MAX_BATCH = 8, 4096
BYTES_AT_ONCE = 2**26
RESIDENT_SHARE = 1 / 8  # of the free memory, so that the rest is left for training
SUMMARY_ROWS = 1000


@dataclass(frozen=True)
class Images:
    """A pool's rows as a network's input."""

    array: Any
    """uint8 (rows, height, width, channels), or float32 inputs that need no preprocessing."""
    preprocessing: Preprocessing
    device: torch.device

    def __len__(self) -> int:
        return len(self.array)

    def batch(self, rows: Any, augment: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """Standardised (rows, channels, height, width) on the device, channels last in memory."""
        batch = self._raw(rows)
        if batch.is_floating_point():
            return batch
        batch = batch.permute(0, 3, 1, 2).float().div_(255)
        if augment:
            batch = augment(batch)
        mean, std = (sent(v, self.device).view(-1, 1, 1) for v in (self.preprocessing.mean, self.preprocessing.std))
        return batch.sub_(mean).div_(std).contiguous(memory_format=torch.channels_last)

    def resident(self) -> Self:
        """The same, kept in the GPU's memory if there is ample room. Copying a batch there outlasts a small step."""
        if self.device.type != "cuda":
            return self
        first = self._raw(slice(1))
        if len(self) * first.nbytes > RESIDENT_SHARE * torch.cuda.mem_get_info(self.device)[0]:
            return self
        whole, size = first.new_empty(len(self), *first.shape[1:]), max(1, BYTES_AT_ONCE // first.nbytes)
        for start in range(0, len(self), size):
            whole[start : start + size] = self._raw(slice(start, start + size))
        return replace(self, array=whole)

    def _raw(self, rows: Any) -> Tensor:
        if isinstance(self.array, Tensor):
            return self.array[rows].clone() if isinstance(rows, slice) else self.array[sent(rows, self.device)]
        return sent(np.array(self.array[rows]), self.device)


def encode_batches(method: Method, images: Images, precision: str) -> Iterator[Tensor]:
    """The float32 features of all rows, batch after batch. The method's modules must be in evaluation mode."""

    def checked(batch: Tensor) -> Tensor:
        features = method.encode(batch)
        if not isinstance(features, Tensor) or features.ndim < 2 or len(features) != len(batch):
            raise FsbenchError("the backbone must return one tensor, with a row for each image.")
        return features

    def features_of(rows: slice) -> Tensor:
        batch = images.batch(rows)
        with torch.no_grad(), true_float32(), autocast(images.device, precision):
            features = encode(batch).float()
        if not features.isfinite().all():
            raise FsbenchError("the backbone returned NaN or infinite features. Check its weights and preprocessing.")
        return features

    def prepared(rows: slice) -> Callable[[Tensor], Tensor]:
        first = images.batch(rows)
        _refuse_mixing(checked, first, images.batch(slice(len(images) - 1, len(images))))
        return frozen(checked, first)

    with true_float32():
        encode = next(batches_that_fit(prepared, len(images), 2))
    return batches_that_fit(features_of, len(images), batch_size(images))


@torch.no_grad()
def _refuse_mixing(encode: Callable[[Tensor], Tensor], pair: Tensor, stranger: Tensor) -> None:
    """Pools are in class order, so features that depend on the rest of their batch would give the classes away."""
    firsts = []
    for batch in (pair.clone(), torch.cat([pair[:1], stranger])[: len(pair)]):
        with seeded(0, pair.device):
            firsts.append(encode(batch)[0].float())
    if not _is_same(*firsts):
        raise FsbenchError(
            "an image's features depend on the other images in its batch, which leaks the test classes. "
            "Look for attention, a mean or a norm that runs over the first axis."
        )


def _is_same(features: Tensor, others: Tensor) -> bool:
    scale = float(features.nan_to_num().abs().max())
    return torch.allclose(features, others, rtol=0, atol=1e-3 * scale, equal_nan=True)


def batch_size(images: Images) -> int:
    budget = CPU_BATCH_PIXELS if images.device.type == "cpu" else ACCELERATOR_BATCH_PIXELS
    return min(max(MIN_BATCH, budget // images.batch(slice(1))[0, 0].numel()), MAX_BATCH)


def encode_all(method: Method, images: Images, precision: str) -> Tensor:
    return _joined(encode_batches(method, images, precision), len(images))


def spaced_rows(count: int) -> NDArray[np.intp]:
    """Enough rows of a pool to sum it up, from all its classes alike."""
    return np.linspace(0, count - 1, min(count, SUMMARY_ROWS), dtype=np.intp)


def norms_of(features: Tensor) -> tuple[float, float]:
    """The mean and the standard deviation of the features' lengths."""
    lengths = features.flatten(1).cpu().double().norm(dim=1)
    return float(f"{lengths.mean():.4g}"), float(f"{lengths.std(correction=0):.4g}")


@torch.no_grad()
def transform_pool(method: Method, features: Tensor) -> Tensor:
    """Apply `method.transform`, making sure that it learns nothing from the pool, as centring on it would."""
    is_custom = overrides(method, Method, "transform")
    if not is_custom and not method.normalize:
        return features.contiguous()
    alone = method.transform(features[:2].clone()) if is_custom else None
    size = max(MIN_BATCH, BYTES_AT_ONCE // features[0].nbytes)
    parts = batches_that_fit(lambda rows: method.transform(_own(features, rows)), len(features), size)
    together = _joined(parts, len(features))
    if alone is not None and not _is_same(together[:2], alone):
        raise FsbenchError(
            "`transform` gives an image other features beside other images, so it leaks the test pool. "
            "Take statistics in `observe_base`, or from an episode's own images in `predict`."
        )
    return together


def _own(features: Tensor, rows: slice) -> Tensor:
    """A copy, so that a transform that works in place can be tried again, and dirties no page of a mapped file."""
    return features[rows].clone()


def _joined(batches: Iterator[Tensor], count: int) -> Tensor:
    """`count` rows as one tensor. If that is large and on the CPU, it lies in a file that goes with it."""
    first = next(batches)
    if len(first) == count:
        return first.contiguous()
    batches = chain([first], batches)
    if not first.is_cpu or count * first[0].nbytes <= SMALL_BYTES:
        return torch.cat(list(batches)).contiguous()
    with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as scratch:
        write_batches(path := Path(scratch, "features.npy"), (batch.numpy() for batch in batches), count)
        return torch.from_numpy(load_private(path))
