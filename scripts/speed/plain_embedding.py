"""Features by the usual route, a timm model and a DataLoader, with the search for that route's best settings."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timing
import timm
import torch
from torch import nn
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import ImageFolder

BATCH_SIZES = (4, 8, 16, 64)


def link_classes(source: Path, target: Path, which: slice) -> Path:
    """A folder with some of the classes of `source`."""
    for folder in sorted(path for path in source.iterdir() if path.is_dir())[which]:
        (target / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            (target / folder.name / file.name).symlink_to(file.resolve())
    return target


def model_and_images(folder: Path, name: str, size: int | None = None) -> tuple[nn.Module, ImageFolder]:
    model = timm.create_model(name, pretrained=True, num_classes=0, **({"img_size": size} if size else {})).eval()
    config = timm.data.resolve_data_config({"img_size": size}, model=model)
    return model, ImageFolder(folder, timm.data.create_transform(**config))


def best_loader(extract: Callable[[DataLoader, nn.Module], Any], model: nn.Module, images: ImageFolder) -> dict:
    """The DataLoader's options with which `extract` is quickest on about 100 of the images."""
    some = Subset(images, range(0, len(images), max(1, len(images) // 96)))
    extract(DataLoader(Subset(images, range(8)), 4), model)
    settings = itertools.product(BATCH_SIZES, sorted({0, 1, torch.get_num_threads()}))
    candidates = [{"batch_size": size, "num_workers": workers} for size, workers in settings]
    return min(candidates, key=lambda options: timing.call(extract, DataLoader(some, **options), model).seconds)
