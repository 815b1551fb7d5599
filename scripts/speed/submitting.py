"""Time `fsbench submit` and `fsbench verify`, for a built-in method on FC100's reference weights.

python scripts/speed/submitting.py [EPISODES ...]
"""

import shutil
import sys
from pathlib import Path

import timing
import yaml

ROOT = Path(__file__).parents[2]


def main(counts: list[int]) -> None:
    suite, rows = yaml.safe_load((ROOT / "benchmarks.yaml").read_text()), []
    official = suite["benchmarks"]["fc100"]
    reference = official["submissions"]["backbone"]
    for episodes in counts:
        protocol = official["protocol"] | {"episodes": episodes}
        benchmark = official | {"protocol": protocol, "entries": [{"method": "protonet", "backbone": reference}]}
        own = {"backbones": {reference: suite["backbones"][reference]}, "benchmarks": {"fc100": benchmark}}
        with timing.scratch() as scratch:
            shutil.copytree(ROOT / "weights", scratch / "weights")
            (scratch / "benchmarks.yaml").write_text(yaml.safe_dump(own))
            timing.command("run", "benchmarks.yaml", cwd=scratch)  # A submission needs a board to join.
            for arguments in "submit ridge --benchmark fc100 --author Me --licence MIT", "verify fc100/ridge":
                cost = timing.command(*arguments.split(), cwd=scratch)
                rows.append([f"`{arguments.split()[0]}`", f"{episodes:,}", f"{cost.seconds:.1f}"])
    timing.show(rows, ["Command", "Episodes", "Seconds"])


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [10_000])
