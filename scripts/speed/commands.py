"""Wall time of the everyday commands, from an empty cache, in a scratch copy of `benchmarks.yaml`.

python scripts/speed/commands.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

# Each command, what to call it, and how often to run it.
COMMANDS = [
    ("--help", "", 5),
    ("list", "", 5),
    ("run benchmarks.yaml", ", first time", 1),
    ("run benchmarks.yaml", ", again", 3),
    ("leaderboard benchmarks.yaml", "", 3),
]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(Path(__file__).parents[2] / "benchmarks.yaml", scratch)
        environment = os.environ | {"FSBENCH_CACHE": f"{scratch}/cache"}
        for arguments, remark, repeats in COMMANDS:
            seconds = []
            for _ in range(repeats):
                began = time.perf_counter()
                command = [Path(sys.executable).with_name("fsbench"), *arguments.split()]
                subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)
                seconds.append(time.perf_counter() - began)
            rows.append([f"`fsbench {arguments}`{remark}", statistics.median(seconds)])
    print(tabulate(rows, ["Command", "Seconds"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
