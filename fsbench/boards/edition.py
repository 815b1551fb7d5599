"""All that is made from one benchmark's records. It is cached by content, so unchanged boards cost little."""

import hashlib
import json
import os
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import fsbench
from fsbench.boards.summary import Summary, summary_of
from fsbench.cache.contents import SETTLED_NS, sha256_of
from fsbench.cache.keys import Keys
from fsbench.cache.source import Sources
from fsbench.cache.store import Slot
from fsbench.records.shelf import Shelf
from fsbench.registry.index import Provider, providers

STORED = "edition.json"


@dataclass(frozen=True)
class Edition:
    files: dict[str, str]
    """The page, the LaTeX tables and the plots, by their path in the output folder."""
    summary: Summary
    rows: list[dict[str, Any]]
    csv_lines: str
    terminal: str


def fresh_edition(shelf: Shelf) -> Edition:
    """Made from the records, without a look at the cache."""
    # These bring in SciPy, which a run that changes nothing can do without.
    from fsbench.boards.csv_rows import csv_lines, guarded, rows_of
    from fsbench.boards.latex import latex_text
    from fsbench.boards.page import page_text
    from fsbench.boards.plots import Plots
    from fsbench.boards.ranking import read_board
    from fsbench.boards.terminal import terminal_text

    board = read_board(shelf)
    plots, rows = Plots(board), rows_of(board)
    pages = {shelf.page.name: page_text(board, plots), f"{shelf.benchmark}.tex": latex_text(board)}
    return Edition(plots.files | pages, summary_of(board), rows, csv_lines(map(guarded, rows)), terminal_text(board))


class Editions:
    """Editions from the cache, under the code as it is now."""

    def __init__(self) -> None:
        self._code = digest(LOADED_HARNESS, [_protocol_code(provider) for provider in providers("protocol")])

    def of(self, shelf: Shelf) -> Edition:
        key = self._key(shelf)
        try:
            return _stored(key)
        except LookupError:
            edition = fresh_edition(shelf)
        # Meanwhile another run may have written a record, or an upgrade changed the modules that load late.
        if self._key(shelf) == key and _harness_digest() == LOADED_HARNESS:
            Slot("boards", key).fill(lambda folder: _store(edition, folder))
        return edition

    def _key(self, shelf: Shelf) -> str:
        folder, now = str(shelf.out), time.time_ns()
        walks = (step for source in shelf.sources for step in os.walk(source))
        paths = sorted(f"{parent}/{name}" for parent, _, names in walks for name in names if name[0] != ".")
        digests = []
        for path in paths:
            if not os.path.isfile(path):
                digests.append(path.removeprefix(folder))  # A submitted link may lead nowhere, or have no end.
                continue
            status = os.stat(path)
            is_settled = now - status.st_ctime_ns > SETTLED_NS
            signature = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            digests.append(
                path.removeprefix(folder) + (_remembered(path, signature) if is_settled else sha256_of(path))
            )
        return digest(self._code, shelf.benchmark, "\n".join(digests))


@lru_cache(maxsize=2**15)
def _remembered(path: str, signature: tuple[int, ...]) -> str:
    return sha256_of(path)


@lru_cache(maxsize=256)
def _stored(key: str) -> Edition:
    slot = Slot("boards", key)
    if not slot.is_filled():
        raise LookupError(key)
    return Edition(**json.loads((slot.folder / STORED).read_bytes()))


def _store(edition: Edition, folder: Path) -> None:
    (folder / STORED).write_text(json.dumps(vars(edition)))


def _harness_digest() -> str:
    """Of all its source, which is quicker to read than its imports are to follow."""
    return digest([sha256_of(path) for path in sorted(Path(fsbench.__file__).parent.rglob("*.py"))])


def _protocol_code(provider: Provider) -> list[Any]:
    """A plugin's protocol estimates its own variances, so its code counts too."""
    if not isinstance(source := provider.source, type):
        is_ours = source.module.startswith("fsbench.")
        return [provider.name, source.value, is_ours or Sources().closure([source.module])]
    return [provider.name, Keys().of_object(source)]


def digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


LOADED_HARNESS = _harness_digest()
