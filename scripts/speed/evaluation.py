"""Episodes a second, fsbench against EasyFSL, on 12,000 generated features.

Both sides run in turn in this process, with the same number of steps and sampling included, and each keeps its best
run. fsbench's time is the `seconds` column of `fsbench.evaluate`, with the papers' forms of the methods. Agreement is
measured with EasyFSL's forms, on the same episodes. Memory is the peak beyond the features, on Linux or CUDA.
"""

import gc
import os
import re
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import easyfsl_peer
import torch
from autograd_tim import AutogradTIM
from easyfsl_peer import PAIRS
from evaluation_shapes import SHAPES, Shape

from fsbench.episodes.protocol import EpisodeProtocol

Timer = Callable[[int], float]
"""From a number of episodes to the seconds that they take."""


@dataclass(frozen=True)
class Bench:
    device: str
    seconds: float
    repeats: int

    def long_enough(self, timer: Timer, episodes: int, most: int, seconds: float) -> tuple[int, float]:
        """The episodes and the time of the first of ever longer runs that lasts `seconds`, or has `most` episodes."""
        while (taken := timer(episodes)) < seconds and episodes < most:
            episodes = min(most, int(episodes * 1.3 * seconds / taken) + 1)
        return episodes, taken

    def rates(self, timers: list[Timer], runs: list[tuple[int, float]]) -> list[float]:
        """Each side's best episodes a second, over its first run and more like it."""
        times = [[taken] for _, taken in runs]
        for _ in range(self.repeats - 1):
            for timer, (episodes, _), own in zip(timers, runs, times, strict=True):
                own.append(timer(episodes))
        return [episodes / min(own) for (episodes, _), own in zip(runs, times, strict=True)]

    def speed(self, shape: Shape, name: str) -> float:
        """Print one row, and return how many times as fast fsbench is."""
        pair, data = PAIRS[name], shape.data
        timers: list[Timer] = [
            partial(shape.seconds, pair.method(like_easyfsl=False), self.device),
            partial(easyfsl_peer.seconds, pair, *data, shape.ways, shape.shots, self.device),
        ]
        first = 2 if shape.ways > 5 else shape.episodes if name == "protonet" else 100
        peak = peak_megabytes(self.device)
        runs = [self.long_enough(timers[0], first, shape.episodes, 2 * self.seconds)]
        megabytes = peak()
        runs.append(self.long_enough(timers[1], 1, shape.episodes, self.seconds))
        ours, theirs = self.rates(timers, runs)
        print(f"{name:24}{ours:10,.1f}{theirs:10,.2f}{ours / theirs:8.1f}x{megabytes:7.0f}{runs[0][0]:10,}", flush=True)
        return ours / theirs

    def agreement(self, shape: Shape, name: str, queries: int) -> None:
        features, labels = shape.data
        protocol = EpisodeProtocol(**shape.protocol(max(1, queries // (15 * shape.ways))))
        draw = next(protocol.draws(labels.bincount().tolist()))
        same = easyfsl_peer.agreement(PAIRS[name], features.to(self.device), draw)
        print(f"{name:24}{same:8.2%} of {draw.queries.size:,} answers are the same", flush=True)

    def extras(self) -> None:
        tims = [kind(**PAIRS["tim"].settings) for kind in (PAIRS["tim"].ours, AutogradTIM)]
        for title in ("1-shot", "5-shot"):
            timers: list[Timer] = [partial(SHAPES[title].seconds, tim, self.device) for tim in tims]
            ours, plain = self.rates(timers, [self.long_enough(each, 100, 10_000, self.seconds) for each in timers])
            print(f"TIM, {title}: {ours:,.0f} episodes/s, {ours / plain:.1f}x batched autograd's {plain:,.0f}")
        peak = peak_megabytes(self.device)
        taken = SHAPES["5-shot"].seconds(PAIRS["protonet"].method(), self.device, 100_000)
        print(f"100,000 ProtoNet episodes: {taken:.1f} s, {peak():.0f} MB")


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


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice([*SHAPES, "extras"]))
@click.option("--method", "names", multiple=True, type=click.Choice(list(PAIRS)), help="Only these methods.")
@click.option("--device", default="cpu", show_default=True)
@click.option("--seconds", default=0.5, show_default=True, help="The least time of a run.")
@click.option("--repeats", default=3, show_default=True, help="Runs of each side.")
@click.option("--agreement", "queries", type=click.IntRange(1), help="Compare this many answers, and time nothing.")
def main(shapes: list[str], names: list[str], device: str, seconds: float, repeats: int, queries: int | None) -> None:
    bench, names = Bench(device, seconds, repeats), names or list(PAIRS)
    with tempfile.TemporaryDirectory() as os.environ["FSBENCH_CACHE"]:
        warm_up = SHAPES["5-shot"]  # Keeps both sides' lazy imports out of the timings.
        warm_up.seconds(PAIRS["protonet"].method(), device, 2)
        easyfsl_peer.seconds(PAIRS["finetune"], *warm_up.data, 5, 1, device, 1)
        gc.freeze()  # Sweeping all that was imported takes 0.1 s, which would land in a run at random.
        for title in shapes or [*SHAPES, *["extras"] * (not queries)]:
            if title == "extras":
                bench.extras()
            elif queries:
                print(title)
                for name in names:
                    bench.agreement(SHAPES[title], name, queries)
            else:
                print(f"{title:24}{'fsbench':>10}{'EasyFSL':>10}{'ratio':>9}{'MB':>7}{'episodes':>10}")
                ratios = [bench.speed(SHAPES[title], name) for name in names]
                print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x\n")


if __name__ == "__main__":
    main()
