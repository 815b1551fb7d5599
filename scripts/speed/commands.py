"""Wall time of the everyday commands, from an empty cache, in a scratch copy of `benchmarks.yaml`.

python scripts/speed/commands.py
"""

import shutil
from pathlib import Path

import timing

# Each command, what to call it, and how often to run it.
COMMANDS = [
    ("--help", "", 5),
    ("list", "", 5),
    ("run benchmarks.yaml", ", first time", 1),
    ("run benchmarks.yaml", ", again", 3),
    ("leaderboard benchmarks.yaml", "", 3),
]


def main() -> None:
    rows = [["`import fsbench`", *timing.best(5, timing.python, "-c", "import fsbench").cells]]
    with timing.scratch() as scratch:
        shutil.copy(Path(__file__).parents[2] / "benchmarks.yaml", scratch)
        for arguments, remark, runs in COMMANDS:
            cost = timing.best(runs, timing.command, *arguments.split(), cwd=scratch)
            rows.append([f"`fsbench {arguments}`{remark}", *cost.cells])
    timing.show(rows, ["Command", *timing.COLUMNS])


if __name__ == "__main__":
    main()
