"""The forms in which a user may give a new class's images, brought to batches for their model."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from fsbench.data.pixels import as_seen, opened, refusing_truncated_files
from fsbench.errors import FsbenchError

Transform = Callable[[Any], Tensor]
BATCH_SIZE = 32


def batches_of(given: Any, model: nn.Module, transform: Transform | None) -> Iterator[Tensor]:
    """On the model's device, and in its precision."""
    is_one = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    if isinstance(given, Tensor) and given.ndim == 3:
        is_one = any(isinstance(layer, nn.Conv2d) for layer in model.modules())
    items = [given] if is_one else list(given)
    if not items:
        raise FsbenchError("it has no images. Give at least one.")
    if transform is None and not all(map(_is_ready, items)):
        transform = _own_transform(model)
    like = next(model.parameters(), torch.zeros(0))
    for start in range(0, len(items), BATCH_SIZE):
        batch = [_prepared(item, transform) for item in items[start : start + BATCH_SIZE]]
        if len(shapes := {tuple(each.shape) for each in batch}) > 1:
            raise FsbenchError(f"its images have the shapes {sorted(shapes)[:2]}. Resize them all to one.")
        yield torch.stack(batch).to(like)


def _is_ready(item: Any) -> bool:
    return isinstance(item, Tensor) and item.is_floating_point()


def _prepared(item: Any, transform: Transform | None) -> Tensor:
    if transform and not _is_ready(item):
        item = transform(_opened(item) if isinstance(item, str | os.PathLike | Image.Image) else item)
    if not _is_ready(item):
        raise FsbenchError("`transform` must give a float tensor for each image. End it with `ToTensor`.")
    return item


def _opened(source: Any) -> Image.Image:
    if isinstance(source, Image.Image):
        return as_seen(source).convert("RGB")
    try:
        with refusing_truncated_files():
            return opened(source).convert("RGB")
    except Exception as error:  # Pillow's decoders raise errors of many types.
        raise FsbenchError(f"{source} is not a readable image ({error}). Give a list of image files.") from error


def _own_transform(model: nn.Module) -> Transform:
    if not hasattr(model, "pretrained_cfg"):
        raise FsbenchError(
            "the model doesn't say how its images are preprocessed. Give the `transform` that it was tested with, "
            "such as torchvision's `weights.transforms()`, or give float tensors that are ready for it."
        )
    from timm.data import create_transform, resolve_model_data_config

    return create_transform(**resolve_model_data_config(model))
