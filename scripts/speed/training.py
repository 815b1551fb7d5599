"""Conv4 ProtoNet training, in images a second: fsbench against a plain float32 PyTorch loop.

    python scripts/speed/training.py [--device cuda]

fsbench's figure includes drawing, gathering and augmenting each episode. The plain loop gets its batch for free.
"""

import argparse
import statistics
import time

import numpy as np
import timing
import torch
from torch import nn

import fsbench

# Side of the image, ways, shots, queries, and the steps to time.
SHAPES = [(32, 20, 5, 10, 20), (84, 5, 5, 15, 8)]
WARM_STEPS = 2


def wait_for(device: torch.device) -> float:
    torch.get_device_module(device).synchronize()
    return time.perf_counter()


def step_seconds(times: list[float]) -> float:
    return statistics.median(np.diff(times[WARM_STEPS:]))


def plain_loop(size: int, ways: int, shots: int, queries: int, steps: int, device: torch.device) -> float:
    blocks = [[nn.Conv2d(c, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(2)] for c in (3, 64, 64, 64)]
    network = nn.Sequential(*(layer for block in blocks for layer in block), nn.Flatten()).to(device)
    optimizer = torch.optim.Adam(network.parameters())
    images = torch.randn(ways * (shots + queries), 3, size, size, device=device)
    labels = torch.arange(ways, device=device).repeat_interleave(queries)
    times = []
    for _ in range(WARM_STEPS + steps):
        features = network(images).view(ways, shots + queries, -1)
        distances = torch.cdist(features[:, shots:].flatten(0, 1), features[:, :shots].mean(1))
        optimizer.zero_grad()
        nn.functional.cross_entropy(-distances.square(), labels).backward()
        optimizer.step()
        times.append(wait_for(device))
    return step_seconds(times)


def harness(
    size: int,
    ways: int,
    shots: int,
    queries: int,
    steps: int,
    device: torch.device,
    precision: str = "auto",
    method: str = "protonet",
) -> float:
    times = []

    class Clock:
        @fsbench.hookimpl
        def fsbench_progress(self, task: str) -> None:
            if task == "steps":
                times.append(wait_for(device))

    def split(prefix: str, classes: int) -> tuple[np.ndarray, list[str]]:
        images = np.random.default_rng(classes).integers(256, size=(classes * 30, size, size, 3), dtype=np.uint8)
        return images, [f"{prefix}{row // 30}" for row in range(len(images))]

    recipe = {"steps": WARM_STEPS + steps, "ways": ways, "shots": shots, "queries": queries, "precision": precision}
    entry = {"method": method, "backbone": {"name": "conv4", "size": size}, "train": recipe}
    clock = fsbench.register(Clock())
    with timing.scratch():
        data = {"train": split("base", 30), "test": split("new", 5)}
        fsbench.evaluate(entry, data, episodes=1, device=str(device), progress=False)
    fsbench.unregister(clock)
    return step_seconds(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    device = parser.parse_args().device
    # The plain loops go first, so that they run with the allocator as a fresh process has it.
    plain = [plain_loop(*shape, device) for shape in SHAPES]
    rows = []
    for shape, plain_seconds in zip(SHAPES, plain, strict=True):
        size, ways, shots, queries, _ = shape
        images = ways * (shots + queries)
        ours = [harness(*shape, device, precision) for precision in ("auto", "float32")]
        cells = [f"{images / seconds:,.0f} ({plain_seconds / seconds:.1f}×)" for seconds in ours]
        rows.append([f"{images} images of {size} px", f"{images / plain_seconds:,.0f}", *cells])
    timing.show(rows, ["Episode", "Plain loop", "fsbench", "fsbench, `precision: float32`"])


if __name__ == "__main__":
    main()
