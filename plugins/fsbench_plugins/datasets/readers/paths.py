"""Paths that users give."""

from pathlib import Path

from fsbench import FsbenchError


def existing(path: Path) -> Path:
    if not path.exists():
        raise FsbenchError(f"{path} doesn't exist. Check it: paths in a suite are relative to the suite file.")
    return path
