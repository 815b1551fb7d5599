"""Time and memory of `fsbench run` as a dataset grows: decode, train for a few steps, embed and test. Linux only.

    python scripts/speed/scale.py 60000 600000

Each class has 600 files at 84 px, which are hard links to a few generated JPEGs, and the classes are split as
miniImageNet's are. A narrow Conv4 keeps the run short. The scratch folder needs 22 kB for each image.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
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
    print("| images | wall s | CPU s | CPU µs an image | peak GB, own | peak GB, with mapped files |")
    print("|---|---|---|---|---|---|")
    for count in arguments.counts:
        with tempfile.TemporaryDirectory() as scratch:
            write_images(Path(scratch, "images"), count // PER_CLASS)
            Path(scratch, "suite.yaml").write_text(SUITE.format(width=arguments.width))
            wall, cpu, own, resident = measure(Path(scratch))
        figures = f"{wall:.0f} | {cpu:.0f} | {cpu / count * 1e6:.0f} | {own / 1e9:.2f} | {resident / 1e9:.2f}"
        print(f"| {count:,} | {figures} |", flush=True)


def write_images(root: Path, classes: int) -> None:
    rng = np.random.default_rng(0)
    for label in range(classes):
        split = "train" if label < 0.64 * classes else "val" if label < 0.8 * classes else "test"
        (folder := root / split / f"class{label:04}").mkdir(parents=True)
        pattern = rng.uniform(60, 195, (6, 6, 3))
        for index in range(DISTINCT_PER_CLASS):
            pixels = (pattern + rng.uniform(-60, 60, pattern.shape)).astype(np.uint8)
            Image.fromarray(pixels).resize((SIZE, SIZE)).save(folder / f"{index:03}.jpg")
        for index in range(DISTINCT_PER_CLASS, PER_CLASS):
            os.link(folder / f"{index % DISTINCT_PER_CLASS:03}.jpg", folder / f"{index:03}.jpg")


def measure(folder: Path) -> tuple[float, float, int, int]:
    """Wall and CPU seconds, the peak of anonymous memory, sampled every 20 ms, and the peak resident size."""
    command = [sys.executable, "-m", "fsbench", "run", "suite.yaml"]
    environment = os.environ | {"FSBENCH_CACHE": str(folder / "cache")}
    began, own = time.perf_counter(), 0
    with (log := folder / "log").open("w") as output:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{child.pid}/status").read_text().splitlines())
        own = max(own, 1024 * int(status.get("RssAnon", "0").split()[0]))
        time.sleep(0.02)
    _, exit_status, usage = ended
    if exit_status:
        sys.exit(log.read_text())
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, own, 1024 * usage.ru_maxrss


if __name__ == "__main__":
    main()
