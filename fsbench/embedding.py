"""From decoded images to features, and from features to what a method tests on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.contracts.method import Method
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.errors import FsbenchError
from fsbench.hardware import autocast, true_float32

# Small batches keep a CPU's activations in cache.
CPU_BATCH_PIXELS = 2**17
ACCELERATOR_BATCH_PIXELS = 2**23
MIN_BATCH = 8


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
        batch = torch.from_numpy(np.array(self.array[rows])).to(self.device)
        if batch.is_floating_point():
            return batch
        batch = batch.permute(0, 3, 1, 2).float().div_(255)
        if augment:
            batch = augment(batch)
        mean, std = (batch.new_tensor(v).view(-1, 1, 1) for v in (self.preprocessing.mean, self.preprocessing.std))
        return batch.sub_(mean).div_(std).contiguous(memory_format=torch.channels_last)


def encode_batches(method: Method, images: Images, precision: str) -> Iterator[Tensor]:
    """The float32 features of all rows, batch after batch. The method's modules must be in evaluation mode."""
    budget = CPU_BATCH_PIXELS if images.device.type == "cpu" else ACCELERATOR_BATCH_PIXELS
    size = max(MIN_BATCH, budget // images.batch(slice(1))[0, 0].numel())
    size = min(size, 4096)
    for start in range(0, len(images), size):
        batch = images.batch(slice(start, start + size))
        with torch.no_grad(), true_float32(), autocast(images.device, precision):
            features = method.encode(batch)
        if not isinstance(features, Tensor) or features.ndim < 2 or len(features) != len(batch):
            raise FsbenchError("the backbone must return one tensor, with a row for each image.")
        if not features.isfinite().all():
            raise FsbenchError("the backbone returned NaN or infinite features. Check its weights and preprocessing.")
        yield features.float()


def encode_all(method: Method, images: Images, precision: str) -> Tensor:
    return torch.cat(list(encode_batches(method, images, precision)))


@torch.no_grad()
def transform_pool(method: Method, features: Tensor) -> Tensor:
    """Apply `method.transform`, making sure that it learns nothing from the pool, as centring on it would."""
    if type(method).transform is Method.transform:
        return method.transform(features).contiguous()
    alone = method.transform(features[:2].clone())
    together = method.transform(features).contiguous()
    scale = float(together[:2].nan_to_num().abs().max())
    if not torch.allclose(alone, together[:2], rtol=0, atol=1e-3 * scale, equal_nan=True):
        raise FsbenchError(
            "`transform` gives an image other features beside other images, so it leaks the test pool. "
            "Take statistics in `observe_base`, or from an episode's own images in `predict`."
        )
    return together
