"""Time and memory of the design operators, on 6,000 classes of 100 features with 512 dimensions.

    python scripts/speed/design.py [NAME...]

Each operator runs in a process of its own, on one thread, and reads the features from a file as it does in a run. The
time includes the imports.
"""

import os
import sys
from pathlib import Path

import numpy as np
import timing

from fsbench.contracts.layout import Layout
from fsbench.data.arrays import RowReader, write_batches
from fsbench.data.selection import Selection
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place

CLASSES, TEST_CLASSES, IMAGES, DIMENSIONS = 6000, 311, 100, 512
CASES = {
    "closest": {"name": "closest", "classes": 3840},
    "farthest": {"name": "farthest", "classes": 3840},
    "diversity": {"name": "diversity", "classes": 64, "bin": 10, "match_closeness": True},
    "difficulty": {"name": "difficulty", "classes": 64, "bin": 10},
    "budget": {"name": "budget", "classes": 3840, "images": 38_400},
    "split": {"name": "split", "parts": 8},
    "split-kmeans": {"name": "split", "parts": 8, "by": "kmeans"},
    "group": {"name": "group", "size": 8},
    "group-kmeans": {"name": "group", "size": 2, "by": "kmeans"},
}


def write_features(path, classes, seed):
    """Non-negative clusters of different widths, as a ReLU network gives. Their centres span a few dimensions."""
    random, basis = np.random.default_rng(seed), np.random.default_rng(2).normal(size=(16, DIMENSIONS)) / 4

    def cluster():
        noise = random.standard_normal((IMAGES, DIMENSIONS), np.float32)
        return (random.normal(size=len(basis)) @ basis + random.uniform(1, 2) * noise).clip(0).astype(np.float32)

    write_batches(path, (cluster() for _ in range(classes)), classes * IMAGES)


def whole(classes):
    return Selection.whole(Layout("speed", tuple(map(str, range(classes))), (IMAGES,) * classes))


def measure(name, folder):
    operator, pool = Choice.read("operator", CASES[name], Place()).create(), whole(CLASSES)
    test = whole(TEST_CLASSES).training_set([0], RowReader(folder / "test.npy"))
    layout = pool.after(operator, pool.training_set([0], RowReader(folder / "pool.npy"), test)).layout
    print(f"{len(layout.sizes):,}")


def main(names):
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    with timing.scratch() as folder:
        write_features(folder / "pool.npy", CLASSES, 0)
        write_features(folder / "test.npy", TEST_CLASSES, 1)
        costs = {name: timing.python(__file__, "--in", folder, name) for name in names or CASES}
    rows = [[name, *cost.cells, cost.result.strip()] for name, cost in costs.items()]
    timing.show(rows, ["Operator", *timing.COLUMNS, "Classes"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in"]:
        measure(sys.argv[3], Path(sys.argv[2]))
    else:
        main(sys.argv[1:])
