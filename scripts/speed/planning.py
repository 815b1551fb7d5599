"""Time to build a large plan, and to find it complete, as whole commands.

Each benchmark has 100 entries in 5 settings, which is 500 jobs.
"""

from pathlib import Path

import click
import numpy as np
import timing
import yaml

JOBS_PER_BENCHMARK = 500


def write_suite(folder: Path, count: int) -> None:
    labels = np.arange(10).repeat(20)
    np.savez(folder / "features.npz", features=np.random.default_rng(0).normal(size=(200, 8)), labels=labels)
    benchmarks = {
        f"part{seed}": {
            "dataset": {"name": "features", "path": "features.npz"},
            "protocol": {"shots": [1, 2, 3, 4, 5], "queries": 2, "episodes": 10, "seed": seed},
            "entries": [{"method": "ridge", "grid": {"method.penalty": list(range(1, 101))}}],
        }
        for seed in range(count)
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": benchmarks}))


@click.command(help=__doc__)
@click.option("--benchmarks", default=10, show_default=True)
def main(benchmarks: int) -> None:
    rows, jobs = [], benchmarks * JOBS_PER_BENCHMARK
    with timing.scratch() as folder:
        write_suite(folder, benchmarks)
        for title, options, sign, count in [
            ("Build the plan, with `--dry-run`", ["--dry-run"], "to do ", jobs),
            ("Run it, with 10 episodes a job", [], "Nothing needed computing", 0),
            ("Find it complete, with `--dry-run`", ["--dry-run"], "cached ", jobs),
            ("Run it again, which checks every record and board", [], "Nothing needed computing", 1),
        ]:
            cost = timing.command("run", "suite.yaml", *options, cwd=folder)
            assert cost.result.count(sign) == count, "the code has changed during the measurement"
            rows.append([title, *cost.cells])
    timing.show(rows, [f"{jobs:,} jobs", *timing.COLUMNS])


if __name__ == "__main__":
    main()
