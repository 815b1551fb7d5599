"""Copies the summary table of an official board into README.md. The tests fail until the two agree."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
BOARD = ROOT / "leaderboard" / "cifar-fs-frozen.md"
MARK = "<!-- Copied from the board by scripts/readme_board.py. -->\n\n"
TABLE = re.compile(r"(?m)(?:^\|.*\n)+")


def refreshed() -> str:
    """The README, with the board's first table in place of the one after the mark."""
    before, after = README.read_text(encoding="utf-8").split(MARK)
    summary = TABLE.findall(BOARD.read_text(encoding="utf-8"))[0]
    return before + MARK + TABLE.sub(lambda _: summary, after, count=1)


if __name__ == "__main__":
    README.write_text(refreshed(), encoding="utf-8", newline="\n")
