"""From a folder of JPEGs to features: fsbench against a plain timm and DataLoader loop.

    python scripts/speed/embedding.py $FSBENCH_DATA/CUB_200_2011/images

Both sides start from the files and the model's name, with the libraries imported and the weights downloaded. The plain
loop first gets a search for its best batch size and number of workers. fsbench starts from an empty cache, and its
time includes fingerprinting the files, writing its cache and scoring 100 episodes.
"""

from pathlib import Path
from typing import Any

import click
import numpy as np
import timing
import torch
from plain_embedding import best_loader, link_classes, model_and_images
from torch import Tensor, nn
from torch.utils.data import DataLoader

import fsbench


@torch.inference_mode()
def plain_loop(loader: DataLoader, model: nn.Module) -> Tensor:
    return torch.cat([model(batch) for batch, _ in loader])


def with_fsbench(folder: Path, backbone: Any, precision: str) -> Tensor:
    entry = {"method": "protonet", "backbone": backbone, "precision": precision}
    with timing.scratch() as scratch:
        fsbench.evaluate(entry, {"name": "folder", "path": folder}, episodes=100, device="cpu", progress=False)
        return torch.from_numpy(np.load(next(scratch.glob("cache/embed/*/features.npy"))))


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="resnet18.a1_in1k", show_default=True)
@click.option("--size", type=int, help="The side, for a transformer that is to run at another than its own.")
@click.option("--classes", default=16, show_default=True, help="How many of the classes to take.")
def main(source: Path, model: str, size: int | None, classes: int) -> None:
    with timing.scratch() as scratch:
        folder = link_classes(source, scratch / "images", slice(classes))
        options = best_loader(plain_loop, *model_and_images(folder, model, size))

        def plainly() -> Tensor:
            network, images = model_and_images(folder, model, size)
            return plain_loop(DataLoader(images, **options), network)

        costs = {f"Plain loop, {options}": (plain := timing.call(plainly))}
        with_fsbench(link_classes(folder, scratch / "few", slice(5)), "pixels", "float32")  # For the imports.
        backbone = {"name": "timm", "model": model, "size": size}
        costs |= {f"fsbench, {each}": timing.call(with_fsbench, folder, backbone, each) for each in ("float32", "bf16")}
    rows, count = [], len(plain.result)
    for title, cost in costs.items():
        change = ((cost.result - plain.result).norm(dim=1) / plain.result.norm(dim=1)).max()
        rows.append([title, f"{count / cost.seconds:.1f}", f"{plain.seconds / cost.seconds:.2f}", f"{change:.1e}"])
    timing.show(rows, [f"{count:,} images", "Images a second", "Ratio", "Largest change in a vector, over its norm"])


if __name__ == "__main__":
    main()
