"""Time to build a plan of 5,000 jobs, and to find it complete, as whole commands.

python scripts/speed/planning.py [--keep FOLDER]

The suite has 100 entries in 5 settings on each of 10 benchmarks. It is run once, untimed, to fill the cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from tabulate import tabulate

JOBS = 5000


def write_suite(folder: Path) -> None:
    labels = np.arange(10).repeat(20)
    np.savez(folder / "features.npz", features=np.random.default_rng(0).normal(size=(200, 8)), labels=labels)
    benchmarks = {
        f"part{seed}": {
            "dataset": {"name": "features", "path": "features.npz"},
            "protocol": {"shots": [1, 2, 3, 4, 5], "queries": 2, "episodes": 10, "seed": seed},
            "entries": [{"method": "ridge", "grid": {"method.penalty": list(range(1, 101))}}],
        }
        for seed in range(10)
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": benchmarks}))


def timed(folder: Path, cache: Path, *options: str) -> tuple[float, str]:
    command, began = [sys.executable, "-m", "fsbench", "run", "suite.yaml", *options], time.perf_counter()
    environment = os.environ | {"FSBENCH_CACHE": str(cache)}
    output = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - began, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Work here, so that the next call finds the cache filled.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (parser.parse_args().keep or Path(scratch)).absolute()
        if not (folder / "leaderboard").exists():
            folder.mkdir(exist_ok=True)
            write_suite(folder)
            timed(folder, folder / "cache")
        rows = []
        for name, cache, options, sign, count in [
            ("Built (`--dry-run`, empty cache)", Path(scratch, "empty"), ["--dry-run"], "to do ", JOBS),
            ("Found complete (`--dry-run`)", folder / "cache", ["--dry-run"], "cached ", JOBS),
            ("Run again, checking all records and boards", folder / "cache", [], "Nothing needed computing", 1),
        ]:
            seconds, output = timed(folder, cache, *options)
            assert output.count(sign) == count, "the code has changed since the cache was filled"
            rows.append([name, seconds])
    print(tabulate(rows, [f"{JOBS:,} jobs", "Seconds"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
