"""Episodes a second, fsbench against EasyFSL: `python scripts/speed/evaluation.py [SHAPE]...`

Both sides run in this process with the same number of steps, sampling included. fsbench's time is the `seconds` column
of `fsbench.evaluate`, with the papers' forms of the methods. Agreement is measured with EasyFSL's forms, on the same
episodes. Memory is the peak beyond the features, and is read on Linux or CUDA.
"""

import itertools
import os
import re
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import easyfsl_peer
import numpy as np
import torch
from autograd_tim import AutogradTIM
from easyfsl_peer import PAIRS
from torch import Tensor
from torch.nn.functional import softplus

import fsbench
from fsbench.episodes.protocol import EpisodeProtocol

IMAGES = 12_000
SEEDS = itertools.count()  # A new one for every run, so that none is found in the cache.


@dataclass(frozen=True)
class Shape:
    ways: int = 5
    shots: int = 5
    dimensions: int = 640
    dirichlet: float | None = None
    episodes: int = 10_000
    top: int = 1

    @cached_property
    def data(self) -> tuple[Tensor, Tensor]:
        """Overlapping classes of positive features. Sparser ones make EasyFSL's PT-MAP underflow, and slow down."""
        generator, classes = torch.Generator().manual_seed(0), 20 if self.ways <= 20 else 300
        labels = torch.arange(classes).repeat_interleave(IMAGES // classes)
        centres = torch.randn(classes, self.dimensions, generator=generator) * 1.2 / self.dimensions**0.25
        return softplus(centres[labels] + torch.randn(IMAGES, self.dimensions, generator=generator)), labels

    def protocol(self, episodes: int) -> dict[str, object]:
        return {"ways": self.ways, "shots": self.shots, "dirichlet": self.dirichlet or "even", "episodes": episodes}

    def seconds(self, method: fsbench.Method, episodes: int, device: str) -> float:
        metrics = [{"name": "top-k", "k": self.top}] if self.top > 1 else None
        options = {"metrics": metrics, "device": device, "progress": False, "seed": next(SEEDS)}
        return float(fsbench.evaluate(method, self.data, **options, **self.protocol(episodes)).seconds.iloc[0])


SHAPES = {
    "1-shot": Shape(shots=1),
    "5-shot": Shape(),
    "20-way": Shape(ways=20),
    "50-shot": Shape(shots=50),
    "64-d": Shape(dimensions=64),
    "2048-d": Shape(dimensions=2048),
    "uneven": Shape(dirichlet=2),
    "100-episodes": Shape(episodes=100),
    "250-way": Shape(ways=250, top=5),
}


def rate(seconds_for: Callable[[int], float], most: int, least_seconds: float, first: int = 1) -> float:
    """Episodes a second, from the first of ever longer runs that lasts `least_seconds` or has `most` episodes."""
    episodes = min(first, most)
    while (seconds := seconds_for(episodes)) < least_seconds and episodes < most:
        episodes = min(most, int(episodes * 1.3 * least_seconds / seconds) + 1)
    return episodes / seconds


def peak_megabytes(device: str) -> Callable[[], float]:
    """A function that gives the most memory taken since now."""
    if device.startswith("cuda"):
        torch.cuda.reset_peak_memory_stats(device)
        return lambda: torch.cuda.max_memory_allocated(device) / 1e6
    if not (process := Path("/proc/self")).exists():
        return lambda: float("nan")

    def peak() -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6

    (process / "clear_refs").write_text("5")
    before = peak()
    return lambda: peak() - before


def compare(shape: Shape, name: str, device: str, seconds: float, agree: bool) -> float:
    """Print one row, and return how many times as fast fsbench is."""
    pair, (features, labels) = PAIRS[name], shape.data
    peak, method = peak_megabytes(device), pair.method(like_easyfsl=False)
    first = 100 if shape.ways == 5 else 2
    ours = rate(lambda count: shape.seconds(method, count, device), shape.episodes, seconds, first)
    megabytes = peak()
    theirs = rate(
        lambda count: easyfsl_peer.seconds(pair, features, labels, shape.ways, shape.shots, count, device),
        shape.episodes,
        seconds,
    )
    row = f"{name:24}{ours:10,.1f}{theirs:10,.2f}{ours / theirs:8.1f}x{megabytes:7.0f}"
    if agree:
        count = int(np.clip(theirs * seconds, 1 if shape.ways > 5 else 40, 500))
        draw = next(EpisodeProtocol(**shape.protocol(count)).draws(labels.bincount().tolist()))
        row += f"{easyfsl_peer.agreement(pair, features.to(device), draw):9.2%} of {draw.queries.size:,}"
    print(row, flush=True)
    return ours / theirs


def extras(device: str, seconds: float) -> None:
    settings = PAIRS["tim"].settings
    for title in ("1-shot", "5-shot"):
        ours, plain = (
            rate(lambda count: SHAPES[title].seconds(kind(**settings), count, device), 10_000, seconds, 100)  # noqa: B023
            for kind in (PAIRS["tim"].ours, AutogradTIM)
        )
        print(f"TIM, {title}: {ours:,.0f} episodes/s, {ours / plain:.1f}x batched autograd ({plain:,.0f})")
    peak = peak_megabytes(device)
    taken = SHAPES["5-shot"].seconds(PAIRS["protonet"].method(), 100_000, device)
    print(f"100,000 ProtoNet episodes: {taken:.1f} s, {peak():.0f} MB")


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice([*SHAPES, "extras"]), metavar="[SHAPE]...")
@click.option("--method", "names", multiple=True, type=click.Choice(list(PAIRS)), help="Only these methods.")
@click.option("--device", default="cpu", show_default=True)
@click.option("--seconds", default=1.0, show_default=True, help="The least time that each rate is taken over.")
@click.option("--agreement/--no-agreement", default=True, show_default=True)
def main(shapes: tuple[str, ...], names: tuple[str, ...], device: str, seconds: float, agreement: bool) -> None:
    with tempfile.TemporaryDirectory() as os.environ["FSBENCH_CACHE"]:
        warm_up = SHAPES["5-shot"]  # Keeps both sides' lazy imports out of the timings.
        warm_up.seconds(PAIRS["protonet"].method(), 2, device)
        easyfsl_peer.seconds(PAIRS["finetune"], *warm_up.data, 5, 1, 1, device)
        for title in shapes or [*SHAPES, "extras"]:
            if title == "extras":
                extras(device, seconds)
                continue
            print(f"{title:24}{'fsbench':>10}{'EasyFSL':>10}{'ratio':>9}{'MB':>7}{'same answers':>15}")
            ratios = [compare(SHAPES[title], name, device, seconds, agreement) for name in names or PAIRS]
            print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x\n", flush=True)


if __name__ == "__main__":
    main()
