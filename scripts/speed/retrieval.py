"""Recall@1 and MAP@R against pytorch-metric-learning with faiss, on generated embeddings.

    python scripts/speed/retrieval.py [--images 60502] [--only fsbench]

The default shape is that of Stanford Online Products' test set: 60,502 vectors of 128 dimensions, in classes of 2 to
12. Each side runs in a process of its own, from embeddings in memory to scores. fsbench's time includes the jackknife
for its intervals. Set OMP_NUM_THREADS to choose the threads of both.
"""

import argparse
import multiprocessing
from collections.abc import Callable

import numpy as np
import timing
import torch
from torch import Tensor
from torch.nn.functional import normalize

CLASS_SIZES = (2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 11, 12)

Scorer = Callable[[Tensor, Tensor], tuple[float, float]]


def embeddings(images: int, dimensions: int) -> tuple[Tensor, Tensor]:
    """Unit vectors and their labels. The classes overlap, for a Recall@1 near that of a trained network."""
    generator, sizes = torch.Generator().manual_seed(0), np.resize(CLASS_SIZES, images)
    labels = torch.from_numpy(np.arange(images).repeat(sizes)[:images])
    labels[-1] = labels[-2]
    vectors = torch.randn(int(labels[-1]) + 1, dimensions, generator=generator)[labels]
    return normalize(vectors + 1.4 * torch.randn(images, dimensions, generator=generator)), labels


def ours() -> Scorer:
    from fsbench.contracts.layout import Layout
    from fsbench.contracts.method import NoMethod
    from fsbench.hardware import reusing_memory
    from fsbench.retrieval import scoring  # noqa: F401  (so that importing isn't timed)
    from fsbench.retrieval.protocol import Retrieval
    from fsbench.statistics import classes  # noqa: F401

    def score(vectors: Tensor, labels: Tensor) -> tuple[float, float]:
        protocol, sizes = Retrieval(), tuple(labels.bincount().tolist())
        metrics = {name: protocol.own_metric(name) for name in ("recall@1", "map@r")}
        with reusing_memory():
            scores = protocol.evaluate(NoMethod(), vectors, Layout("", ("",) * len(sizes), sizes), metrics)
        return scores["recall@1"].mean(), scores["map@r"].mean()

    return score


def peer() -> Scorer:
    from pytorch_metric_learning.utils.accuracy_calculator import AccuracyCalculator

    # Its quickest setting: by default it would rank the whole gallery for each query.
    names = "precision_at_1", "mean_average_precision_at_r"
    calculator = AccuracyCalculator(include=names, k="max_bin_count", device=torch.device("cpu"))

    def score(vectors: Tensor, labels: Tensor) -> tuple[float, float]:
        scores = calculator.get_accuracy(vectors, labels)
        return scores[names[0]], scores[names[1]]

    return score


SIDES = {"fsbench": ours, "pytorch-metric-learning": peer}


def measure(side: str, images: int, dimensions: int) -> timing.Cost:
    return timing.call(SIDES[side](), *embeddings(images, dimensions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=60_502)
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--only", choices=SIDES, help="time just this side")
    arguments = parser.parse_args()
    print(f"{arguments.images:,} x {arguments.dimensions}, threads: {torch.get_num_threads()}\n")
    costs = {}
    for side in [arguments.only] if arguments.only else SIDES:
        with multiprocessing.get_context("spawn").Pool(1) as process:
            costs[side] = process.apply(measure, (side, arguments.images, arguments.dimensions))
    rows = [[side, *cost.cells, *(f"{100 * score:.4f}" for score in cost.result)] for side, cost in costs.items()]
    timing.show(rows, ["", *timing.COLUMNS, "Recall@1", "MAP@R"])
    if not arguments.only:
        own, other = costs.values()
        print(f"fsbench is {other.seconds / own.seconds:.1f} times as fast.")


if __name__ == "__main__":
    main()
