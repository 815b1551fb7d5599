"""Time and memory of `fsbench run` as a dataset grows: decode, train for a few steps, embed and test.

    python scripts/speed/scale.py 60000 600000

Each class has 600 files at 84 px, which are hard links to a few generated JPEGs, and the classes are split as
miniImageNet's are. A narrow Conv4 keeps the run short. The scratch folder needs 22 kB for each image.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import timing
from PIL import Image

PER_CLASS, DISTINCT_PER_CLASS, SIZE = 600, 5, 84
SUITE = """
backbones:
  net:
    backbone: {{name: conv4, width: {width}}}
    method: protonet
    train: {{steps: 20, ways: 5, shots: 5, queries: 5}}
benchmarks:
  scale:
    dataset: {{name: folder, path: images}}
    protocol: {{name: episodes, ways: 5, shots: 5, episodes: 1000}}
    entries: [{{method: simpleshot, backbone: net}}]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("counts", type=int, nargs="+", help="numbers of images")
    parser.add_argument("--width", type=int, default=8, help="Conv4's channels")
    arguments = parser.parse_args()
    rows = []
    for count in arguments.counts:
        with timing.scratch() as scratch:
            write_images(scratch / "images", count // PER_CLASS)
            (scratch / "suite.yaml").write_text(SUITE.format(width=arguments.width))
            cost = timing.command("run", "suite.yaml", cwd=scratch)
        rows.append([f"{count:,}", *cost.cells, f"{cost.own_megabytes:,.0f}"])
    timing.show(rows, ["Images", *timing.COLUMNS, "MB without mapped files"])


def write_images(root: Path, classes: int, per_class: int = PER_CLASS) -> None:
    rng = np.random.default_rng(0)
    for label in range(classes):
        split = "train" if label < 0.64 * classes else "val" if label < 0.8 * classes else "test"
        (folder := root / split / f"class{label:04}").mkdir(parents=True)
        pattern = rng.uniform(60, 195, (6, 6, 3))
        for index in range(DISTINCT_PER_CLASS):
            pixels = (pattern + rng.uniform(-60, 60, pattern.shape)).astype(np.uint8)
            Image.fromarray(pixels).resize((SIZE, SIZE)).save(folder / f"{index:03}.jpg")
        for index in range(DISTINCT_PER_CLASS, per_class):
            os.link(folder / f"{index % DISTINCT_PER_CLASS:03}.jpg", folder / f"{index:03}.jpg")


if __name__ == "__main__":
    main()
