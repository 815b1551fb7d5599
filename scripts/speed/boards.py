"""Time the boards on made-up records: `python scripts/speed/boards.py [--entries 100] [--episodes 10000]`.

The test classes are those of FC100 in number and size: 20 of 600 images. Each command runs in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from fsbench.cache.contents import SETTLED_NS
from made_records import Maker, layout

# What `fsbench run` asks of the boards. The imports before the clock starts are those that a run has made anyway.
AS_IN_A_RUN = """
import sys, time
from pathlib import Path
import fsbench.cache.source, fsbench.cache.store, fsbench.registry.index, fsbench.suite.rows
from fsbench.records.shelf import Shelf
began, out = time.perf_counter(), Path(sys.argv[1])
from fsbench.boards.publish import publish, terminal_table
for shelf in Shelf.all_in(out):
    publish(out, [shelf.benchmark])
for shelf in Shelf.all_in(out):
    terminal_table(shelf)
print(f"{time.perf_counter() - began:6.2f} s           {sys.argv[2]}")
"""


def fill(out: Path, benchmarks: int, entries: int, episodes: int, shots: tuple[int, ...], seeds: int = 1) -> str:
    for benchmark in range(benchmarks):
        maker = Maker(out, f"benchmark{benchmark}", shots, episodes)
        for entry in range(entries):
            level = 0.5 + 0.1 * entry / entries
            maker.add(f"entry {entry}", level, range(seeds), on=layout(size=600, classes=20), trained=True)
    return str(out)


def time_command(title: str, *arguments: str) -> None:
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "fsbench", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"`fsbench {' '.join(arguments)}` failed"
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{time.perf_counter() - began:6.2f} s {megabytes:5.0f} MB  {title}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100)
    parser.add_argument("--episodes", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FSBENCH_CACHE"] = f"{scratch}/cache"
        size = f"{options.entries} entries x {options.episodes:,} episodes"
        large = fill(Path(scratch, "large"), 1, options.entries, options.episodes, (5,))
        time_command(f"rebuild from cold: {size}", "leaderboard", large)
        time_command("the same, unchanged", "leaderboard", large)
        time_command("--check", "leaderboard", large, "--check")
        time_command("compare two of them", "compare", "entry 0", "entry 1", large)
        larger = fill(Path(scratch, "larger"), 1, options.entries, options.episodes, (1, 5), seeds=3)
        time_command(f"rebuild from cold: {size} x 2 settings x 3 seeds", "leaderboard", larger)
        for count in 2, 50:
            folder = fill(Path(scratch, f"suite{count}"), count, 8, 1000, (1, 5))
            time.sleep(SETTLED_NS / 1e9)
            for state in "from cold", "unchanged":
                title = f"the boards' share of a run: {count} benchmarks of 8 entries x 2 settings, {state}"
                subprocess.run([sys.executable, "-c", AS_IN_A_RUN, folder, title], check=True)


if __name__ == "__main__":
    main()
