"""Episodes a second, fsbench against EasyFSL, on 12,000 generated features.

Both sides run in turn in this process, with the same number of steps and sampling included. Each keeps its best run,
and EasyFSL its best number of threads. fsbench's time is the `seconds` column of `fsbench.evaluate`, with the papers'
forms of the methods. Agreement is measured with EasyFSL's forms, on the same episodes. Memory is the peak beyond the
features.
"""

import gc
import statistics
from dataclasses import dataclass
from functools import partial

import click
import easyfsl_peer
import timing
import torch
from autograd_tim import AutogradTIM
from easyfsl_peer import PAIRS
from evaluation_shapes import SHAPES, Shape

from fsbench import Method
from fsbench.episodes.protocol import EpisodeProtocol


@dataclass(frozen=True)
class Bench:
    device: str
    seconds: float
    repeats: int

    def speed(self, shape: Shape, name: str) -> float:
        """Print one row, and return how many times as fast fsbench is."""
        pair, peaks = PAIRS[name], []

        def with_fsbench(episodes: int) -> float:
            seconds, megabytes = self.measured(shape, pair.method(like_easyfsl=False), episodes)
            peaks.append(megabytes)
            return seconds

        peers = easyfsl_peer.timers(pair, easyfsl_peer.as_dataset(*shape.data), shape.ways, shape.shots, self.device)
        # Enough episodes that preparing the pool, which a run does once, is a small part of it.
        first = min(shape.episodes, {5: 1000, 20: 100}.get(shape.ways, 2))
        ours, *others = timing.rates([with_fsbench, *peers], self.seconds, self.repeats, shape.episodes, first)
        theirs = max(others)
        print(f"{name:24}{ours:10,.1f}{theirs:10,.2f}{ours / theirs:8.1f}x{max(peaks):7.0f}", flush=True)
        return ours / theirs

    def measured(self, shape: Shape, method: Method, episodes: int) -> tuple[float, float]:
        """fsbench's seconds, and its megabytes on the device."""
        if is_cuda := self.device.startswith("cuda"):
            torch.cuda.reset_peak_memory_stats(self.device)
        cost = timing.call(shape.seconds, method, self.device, episodes)
        return cost.result, torch.cuda.max_memory_allocated(self.device) / 1e6 if is_cuda else cost.megabytes

    def agreement(self, shape: Shape, name: str, queries: int) -> None:
        features, labels = shape.data
        protocol = EpisodeProtocol(**shape.protocol(max(1, queries // (15 * shape.ways))))
        draw = next(protocol.draws(labels.bincount().tolist()))
        same = easyfsl_peer.agreement(PAIRS[name], features.to(self.device), draw)
        print(f"{name:24}{same:8.2%} of {draw.queries.size:,} answers are the same", flush=True)

    def extras(self) -> None:
        tims = [kind(**PAIRS["tim"].settings) for kind in (PAIRS["tim"].ours, AutogradTIM)]
        for title in ("1-shot", "5-shot"):
            timers = [partial(SHAPES[title].seconds, tim, self.device) for tim in tims]
            ours, plain = timing.rates(timers, self.seconds, self.repeats, 10_000, first=100)
            print(f"TIM, {title}: {ours:,.0f} episodes/s, {ours / plain:.1f}x batched autograd's {plain:,.0f}")
        seconds, megabytes = self.measured(SHAPES["5-shot"], PAIRS["protonet"].method(), 100_000)
        print(f"100,000 ProtoNet episodes: {seconds:.1f} s, {megabytes:.0f} MB")


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice([*SHAPES, "extras"]))
@click.option("--method", "names", multiple=True, type=click.Choice(list(PAIRS)), help="Only these methods.")
@click.option("--device", default="cpu", show_default=True)
@click.option("--seconds", default=0.5, show_default=True, help="The least time of a run.")
@click.option("--repeats", default=3, show_default=True, help="Runs of each side.")
@click.option("--agreement", "queries", type=click.IntRange(1), help="Compare this many answers, and time nothing.")
def main(shapes: list[str], names: list[str], device: str, seconds: float, repeats: int, queries: int | None) -> None:
    bench, names = Bench(device, seconds, repeats), names or list(PAIRS)
    with timing.scratch():
        warm_up = SHAPES["5-shot"]  # Keeps both sides' lazy imports out of the timings.
        warm_up.seconds(PAIRS["protonet"].method(), device, 2)
        easyfsl_peer.timers(PAIRS["finetune"], easyfsl_peer.as_dataset(*warm_up.data), 5, 1, device)[0](1)
        gc.freeze()  # Sweeping all that was imported takes 0.1 s, which would land in a run at random.
        for title in shapes or [*SHAPES, *["extras"] * (not queries)]:
            if title == "extras":
                bench.extras()
            elif queries:
                print(title)
                for name in names:
                    bench.agreement(SHAPES[title], name, queries)
            else:
                print(f"{title:24}{'fsbench':>10}{'EasyFSL':>10}{'ratio':>9}{'MB':>7}")
                ratios = [bench.speed(SHAPES[title], name) for name in names]
                print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x\n")


if __name__ == "__main__":
    main()
