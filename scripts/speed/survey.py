"""Every feature on a small input, a usual one, and one of ten times that, to show what grows faster than the job.

    python scripts/speed/survey.py [CASE ...] [--scale 1 --scale 10]

Each case runs from an empty cache, as a whole command and then through `fsbench.run` with the imports done.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import timing
import yaml
from scale import write_images

import addition
import fsbench

Benchmark = dict[str, Any]
TRAINED = [
    "anil", "classifier", "cosine-classifier", "cplae", "dn4", "feat", "maml", "matching-networks", "meta-baseline",
    "multi-similarity", "protonet", "relation-network", "ring-protonet", "roul", "sen",
]  # fmt: skip


def features(folder: Path, classes: int, per_class: int, dimensions: int = 640) -> dict[str, Any]:
    random, labels = np.random.default_rng(0), np.arange(classes).repeat(per_class)
    centres = random.standard_normal((classes, dimensions), np.float32) * 1.2 / dimensions**0.25
    vectors = centres[labels] + random.standard_normal((len(labels), dimensions), np.float32)
    np.savez(folder / "features.npz", features=vectors, labels=labels)
    return {"name": "features", "path": "features.npz"}


def episodes(folder: Path, scale: float, usual: int = 10_000, **protocol: Any) -> Benchmark:
    protocol["episodes"] = int(usual * scale)
    return {"dataset": features(folder, 20, 600), "protocol": protocol, "entries": [{"method": "protonet"}]}


def episode_file(folder: Path, scale: float) -> Benchmark:
    timing.command("episodes", write_suite(folder, benchmark := episodes(folder, scale, shots=5)))
    return benchmark | {"protocol": {"name": "episode-file", "path": str(next(folder.glob("episodes/*/*.csv")))}}


def retrieval(folder: Path, scale: float) -> Benchmark:
    return {"dataset": features(folder, int(100 * scale), 60, 128), "protocol": "retrieval", "entries": [{}]}


def class_addition(folder: Path, scale: float) -> Benchmark:
    addition.write_files(folder, int(addition.TESTS * scale))
    protocol = {"name": "class-addition", "shots": 10, "old": {"name": "features", "path": "old.npz"}}
    dataset = {"name": "features", "path": "new.npz", "head": "head.npz"}
    return {"dataset": dataset, "protocol": protocol | {"test_share": 0.3}, "entries": [{"method": "done"}]}


def images(folder: Path, scale: float, entries: list[Benchmark], usual: int) -> Benchmark:
    """`usual` JPEGs of 84 px in 30 classes, of which 6 are for testing."""
    write_images(folder / "images", 30, max(20, int(usual * scale / 30)))
    return {"dataset": {"name": "folder", "path": "images"}, "protocol": {"episodes": 2}, "entries": entries}


def trained(method: str) -> Benchmark:
    recipe = {"steps": 3} | ({} if method == "roul" else {"validation": {"episodes": 2}})
    return {"method": method, "backbone": {"name": "conv4", "size": 32, "map_pools": 2}, "train": recipe}


TRAININGS = [trained(method) for method in TRAINED]
PIXELS = {"method": "protonet", "backbone": "pixels"}
CONV4 = {"name": "conv4", "weights": str(Path(__file__).parents[2] / "weights/conv4-fc100.safetensors")}
CASES: dict[str, tuple[str, Callable[[Path, float], Benchmark]]] = {
    "decoding": ("6,000 images", partial(images, entries=[PIXELS], usual=30_000)),
    "embedding": ("2,400 images", partial(images, entries=[PIXELS | {"backbone": CONV4}], usual=12_000)),
    "training": (f"{len(TRAINED)} methods, 2,000 images", partial(images, entries=TRAININGS, usual=3000)),
    "episodes": ("10,000", partial(episodes, shots=5)),
    "uneven": ("10,000", partial(episodes, shots=5, dirichlet=2)),
    "variable": ("600", partial(episodes, usual=600, name="variable-episodes")),
    "episode-file": ("10,000", episode_file),
    "retrieval": ("6,000 images", retrieval),
    "class-addition": ("12,000 images", class_addition),
}


def write_suite(folder: Path, benchmark: Benchmark) -> Path:
    (path := folder / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": {"survey": benchmark}}))
    return path


def through_api(suite: Path) -> timing.Cost:
    with timing.scratch() as out:
        return timing.call(fsbench.run, suite, out=out / "boards", device="cpu", progress=False)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--scale", "scales", multiple=True, default=[0.1, 1, 10], show_default=True)
def main(names: list[str], scales: list[float]) -> None:
    with timing.scratch() as folder:
        through_api(write_suite(folder, episodes(folder, 0.01)))  # For the imports.
    rows = []
    for name in names or CASES:
        (usual, prepare), cells = CASES[name], []
        for scale in scales:
            with timing.scratch() as folder:
                suite = write_suite(folder, prepare(folder, scale))
                command, call = timing.command("run", suite, "--device", "cpu"), through_api(suite)
            cells.append(f"{command.seconds:.1f} s, {call.seconds:.1f} s, {command.megabytes:,.0f} MB")
        click.echo(f"{name}: {' | '.join(cells)}", err=True)
        rows.append([f"`{name}`", usual, *cells])
    timing.show(rows, ["Command, API, the command's peak", "1× is", *(f"{scale:g}×" for scale in scales)])


if __name__ == "__main__":
    main()
