"""How long 100 trials of class addition take on 10,000 cached test features.

    OMP_NUM_THREADS=1 python scripts/speed/addition.py [METHOD...]

The features are as wide as EfficientNet-B0's, and the classifier has ImageNet's 1,000 rows. What is timed is what a
record's `seconds` holds: from features in memory to the scores of all metrics.
"""

import sys

import numpy as np
import timing

import fsbench

CLASSES, OLD_CLASSES, DIMENSIONS, TESTS, POOL = 10, 1000, 1280, 10_000, 200


def write_files(folder, tests=TESTS):
    random = np.random.default_rng(0)
    centres = random.standard_normal((CLASSES + OLD_CLASSES, DIMENSIONS), np.float32) / 4

    def write(name, labels):
        features = (centres[labels] + random.standard_normal((len(labels), DIMENSIONS), np.float32)).clip(0)
        np.savez(folder / name, features=features, labels=labels)

    write("new.npz", OLD_CLASSES + np.arange(CLASSES).repeat(tests // CLASSES + POOL))
    write("old.npz", np.arange(OLD_CLASSES).repeat(max(1, tests // 2 // OLD_CLASSES)))
    np.savez(folder / "head.npz", weight=centres[:OLD_CLASSES] / 4, bias=np.zeros(OLD_CLASSES))


def measure(folder, methods):
    dataset = {"name": "features", "path": folder / "new.npz", "head": folder / "head.npz"}
    shared = {"shots": [1, 10, 100], "trials": 100, "test_share": TESTS / (TESTS + CLASSES * POOL)}
    modes = {
        "transfer": {"mode": "transfer"},
        "add": {"old": {"name": "features", "path": folder / "old.npz"}, "test_images": TESTS // 2 // CLASSES},
    }
    for mode, own in modes.items():
        table = fsbench.evaluate(methods, dataset, protocol="class-addition", progress=False, **shared, **own)
        seconds = table.pivot_table("seconds", "method", "shots")
        print(f"\n{mode}: seconds, by shots\n{seconds.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    with timing.scratch() as scratch:
        write_files(scratch)
        measure(scratch, sys.argv[1:] or ["done", "imprinting", "sgd-head"])
