"""Asking git."""

import subprocess
from pathlib import Path

from fsbench.errors import FsbenchError


def git(folder: Path, *arguments: str, remedy: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], capture_output=True, encoding="utf-8", errors="replace"
        )
    except FileNotFoundError:
        raise FsbenchError("git is not installed. Install it.") from None
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0].rstrip(".")
        raise FsbenchError(f"`git {arguments[0]}` failed in {folder} ({cause}). {remedy}")
    return done.stdout.removesuffix("\n")
