"""What the cache holds. Only what has the place, name and form of ours counts: its folder may hold anything else."""

import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fsbench.cache.store import CHECKSUMS
from fsbench.files import DRAFT, cache_folder

KEY = re.compile(r"[0-9a-f]{32}")
# Each stage, and a file that all of its results have.
RESULTS = {
    "convert": "columns.json",
    "decode": "facts.json",
    "design": "facts.json",
    "train": "facts.json",
    "embed": "facts.json",
    "classifier": "facts.json",
    "evaluate": "facts.json",
    "boards": "edition.json",
}
SUFFIXES = {"checkpoints": r"\.pt", "digests": r"\.v\d+\.npz", "checked": ""}
LEFTOVERS = "leftovers"
KINDS = (*RESULTS, *SUFFIXES, LEFTOVERS)
WITHDRAWN = ".withdrawn.json"
"""What pruning renames a result's checksums to, before it deletes the result."""


@dataclass(frozen=True)
class Item:
    kind: str
    path: Path
    lock: str
    """The name of the lock that whoever writes it holds."""
    size: int
    used: float


def inventory() -> list[Item]:
    """Least recently used first."""
    items: list[Item] = []
    for kind in (*RESULTS, *SUFFIXES):
        for path in cache_folder().glob(f"{kind}/*"):
            # It is not ours, or a run is changing it.
            with suppress(OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile):
                items += _recognised(kind, path)
    return sorted(items, key=lambda item: item.used)


def _recognised(kind: str, path: Path) -> Iterator[Item]:
    if path.is_symlink():
        return
    if (draft := DRAFT.fullmatch(path.name)) and KEY.fullmatch(draft["target"]):
        yield _item(LEFTOVERS, path, draft["target"], path)
    elif kind in RESULTS and KEY.fullmatch(path.name):
        names = set(os.listdir(path))
        listing = WITHDRAWN if WITHDRAWN in names else CHECKSUMS
        listed = set(json.loads((path / listing).read_bytes()))
        if RESULTS[kind] in listed and names <= {listing, *listed}:
            yield _item(kind if listing == CHECKSUMS else LEFTOVERS, path, path.name, path / listing)
    elif kind in SUFFIXES and re.fullmatch(KEY.pattern + SUFFIXES[kind], path.name) and _has_our_form(kind, path):
        yield _item(kind, path, path.name[:32], path)


def _has_our_form(kind: str, file: Path) -> bool:
    if kind == "checked":
        return file.is_file() and not file.stat().st_size
    with zipfile.ZipFile(file) as archive:
        if kind == "digests":
            return archive.namelist() == ["notes.npy"]
        state = archive.read("archive/data.pkl")
    return all(key in state for key in (b"format", b"history", b"feed", b"recent"))


def _item(kind: str, path: Path, lock: str, stamp: Path) -> Item:
    size = sum(file.lstat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    return Item(kind, path, lock, size, stamp.stat().st_mtime)
