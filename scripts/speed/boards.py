"""Time the statistics, boards and plots, on made-up records.

The test classes are those of FC100 in number and size: 20 of 600 images. Each command runs in a process of its own.
"""

import sys
from pathlib import Path

import click
import timing

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from made_records import Maker, layout


def fill(out: Path, entries: int, episodes: int, shots: tuple[int, ...], seeds: int = 1) -> Path:
    maker = Maker(out, "board", shots, episodes)
    for entry in range(entries):
        level = 0.5 + 0.1 * entry / entries
        maker.add(f"entry {entry}", level, range(seeds), on=layout(size=600, classes=20), trained=True)
    return out


@click.command(help=__doc__)
@click.option("--entries", default=100, show_default=True)
@click.option("--episodes", default=10_000, show_default=True)
def main(entries: int, episodes: int) -> None:
    with timing.scratch() as scratch:
        large = fill(scratch / "large", entries, episodes, (5,))
        larger = fill(scratch / "larger", entries, episodes, (1, 5), seeds=3)
        commands = {
            "Build the board, with all pairs and plots": ["leaderboard", large],
            "The same, unchanged": ["leaderboard", large],
            "`--check`": ["leaderboard", large, "--check"],
            "Compare two entries": ["compare", "entry 0", "entry 1", large],
            "Build it for 2 settings × 3 seeds": ["leaderboard", larger],
        }
        rows = [[title, *timing.command(*arguments).cells] for title, arguments in commands.items()]
    timing.show(rows, [f"{entries} entries × {episodes:,} episodes", *timing.COLUMNS])


if __name__ == "__main__":
    main()
