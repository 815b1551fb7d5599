"""From a folder of JPEGs to features: fsbench against a plain timm and DataLoader loop.

    python scripts/speed/embedding.py $FSBENCH_DATA/CUB_200_2011/images

Both sides start from the files and the model's name, with the libraries imported and the weights downloaded. The plain
loop first gets a search for its best batch size and number of workers. fsbench starts from an empty cache, and its
time includes fingerprinting the files, writing its cache and scoring 100 episodes.
"""

import argparse
import itertools
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import ImageFolder

import fsbench

BATCH_SIZES = (4, 8, 16, 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="one folder for each class")
    parser.add_argument("--model", default="resnet18.a1_in1k")
    parser.add_argument("--size", type=int, help="the side, for a transformer that is to run at another than its own")
    parser.add_argument("--classes", type=int, default=25, help="how many of the classes to take")
    parser.add_argument("--trial-images", type=int, default=128, help="images for each setting of the plain loop")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = link_classes(arguments.folder, Path(scratch, "images"), arguments.classes)
        plain = partial(plain_setup, folder, arguments.model, arguments.size)
        batch_size, workers = best_setting(*plain(), arguments.trial_images)
        expected, plain_seconds = timed(lambda: plain_loop(*plain(), batch_size, workers))
        print(f"{arguments.model}, {len(expected):,} images, {torch.get_num_threads()} threads")
        print(f"plain loop, batches of {batch_size}, {workers} workers: {len(expected) / plain_seconds:.1f} images/s")

        backbone = {"name": "timm", "model": arguments.model, "size": arguments.size}
        with_fsbench(link_classes(folder, Path(scratch, "few"), 5), "pixels", "float32", Path(scratch, "imports"))
        for precision in ("float32", "bf16"):
            features, seconds = timed(partial(with_fsbench, folder, backbone, precision, Path(scratch, precision)))
            error = ((features - expected).norm(dim=1) / expected.norm(dim=1)).max()
            print(
                f"fsbench, {precision}: {len(features) / seconds:.1f} images/s, {plain_seconds / seconds:.2f}x; "
                f"features differ by at most {error:.1e} of their norm"
            )


def link_classes(source: Path, target: Path, count: int) -> Path:
    for folder in sorted(path for path in source.iterdir() if path.is_dir())[:count]:
        (target / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            (target / folder.name / file.name).symlink_to(file.resolve())
    return target


def plain_setup(folder: Path, name: str, size: int | None) -> tuple[Any, Any]:
    model = timm.create_model(name, pretrained=True, num_classes=0, **({"img_size": size} if size else {})).eval()
    config = timm.data.resolve_data_config({"img_size": size}, model=model)
    return model, ImageFolder(folder, timm.data.create_transform(**config))


@torch.inference_mode()
def plain_loop(model: Any, images: Any, batch_size: int, workers: int) -> Tensor:
    return torch.cat([model(batch) for batch, _ in DataLoader(images, batch_size, num_workers=workers)])


def best_setting(model: Any, images: Any, count: int) -> tuple[int, int]:
    some = Subset(images, range(min(count, len(images))))
    plain_loop(model, Subset(images, range(8)), 4, 0)
    seconds = {}
    for setting in itertools.product(BATCH_SIZES, sorted({0, 1, torch.get_num_threads()})):
        seconds[setting] = timed(partial(plain_loop, model, some, *setting))[1]
        print("trial: batches of {}, {} workers: {:.1f} images/s".format(*setting, len(some) / seconds[setting]))
    return min(seconds, key=seconds.__getitem__)


def with_fsbench(folder: Path, backbone: Any, precision: str, cache: Path) -> Tensor:
    os.environ["FSBENCH_CACHE"] = str(cache)
    entry = {"method": "protonet", "backbone": backbone, "precision": precision}
    fsbench.evaluate(entry, {"name": "folder", "path": folder}, episodes=100, device="cpu", progress=False)
    return torch.from_numpy(np.load(next(cache.glob("embed/*/features.npy"))))


def timed(work: Callable[[], Tensor]) -> tuple[Tensor, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


if __name__ == "__main__":
    main()
