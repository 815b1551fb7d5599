"""The state of an unfinished training."""

import zipfile
from pathlib import Path
from typing import Any

import torch

from fsbench.files import staged

FORMAT = 1


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with staged(path) as draft, draft.open("wb") as file:
        torch.save({"format": FORMAT, **state}, file)


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """The saved state, or None if it is absent or damaged: training then starts over."""
    try:
        with zipfile.ZipFile(path) as archive:  # torch.load ignores the checksums that torch.save wrote.
            if archive.testzip():
                return None
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:
        return None
    return state if state["format"] == FORMAT else None
