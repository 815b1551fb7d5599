"""Writing an output folder's boards, index and `results.csv`, and checking them against the records."""

import csv
import io
import logging
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from fsbench.boards.csv_rows import HEADER, csv_lines
from fsbench.boards.edition import Edition, Editions, digest, fresh_edition
from fsbench.boards.index import index_text
from fsbench.boards.text import STAMP
from fsbench.cache.store import lock
from fsbench.errors import FsbenchError
from fsbench.files import write_atomically
from fsbench.records.shelf import Shelf

RESULTS = "results.csv"


def publish(out: Path, benchmarks: Collection[str] | None = None) -> None:
    """Rebuild the pages of `benchmarks`, or of all, and the files that cover the whole folder.

    Rebuilding all, a record that can't be read is an error, and nothing is written. With `benchmarks`, a run is under
    way and must go on: that board stays as it was. `terminal_table` and `result_rows` raise the error for it.
    """
    with folder_lock(out):
        source, editions, chosen, files = Editions(), dict[Shelf, Edition | None](), [], dict[str, str]()
        for shelf in Shelf.all_in(out):
            is_chosen = benchmarks is None or shelf.benchmark in benchmarks
            try:
                editions[shelf] = edition = source.of(shelf)
            except FsbenchError as error:
                if benchmarks is None:
                    raise
                if not is_chosen:
                    _warn_once(f"Warning: the board '{shelf.benchmark}' stays as it was, since {error}")
                editions[shelf] = None
                continue
            if is_chosen:
                files |= edition.files
                chosen.append(shelf)
        for name, text in (files | _covering(editions)).items():
            write_atomically(out / name, text)
        for shelf in chosen:
            for plot in _leftovers(out, (out / "plots" / shelf.benchmark).glob("*.svg"), files):
                plot.unlink()


def terminal_table(shelf: Shelf) -> str:
    return Editions().of(shelf).terminal


def result_rows(shelf: Shelf) -> list[dict[str, Any]]:
    """The rows of `results.csv`, with labels as they were given. Entries that have no record have no row."""
    return [dict(row) for row in Editions().of(shelf).rows]


def mismatches(out: Path) -> list[str]:
    """How the folder's files differ from what its records give. Nothing is written, or taken from the cache."""
    editions = {shelf: fresh_edition(shelf) for shelf in Shelf.all_in(out)}
    files = {name: text for each in editions.values() for name, text in each.files.items()} | _covering(editions)
    problems = [problem for name, text in files.items() if (problem := mismatch(out / name, text, "the records"))]
    return problems + [f"{path} has no records behind it" for path in _leftovers(out, _pages_and_plots(out), files)]


def mismatch(path: Path, text: str, origin: str) -> str | None:
    if not path.is_file():
        return f"{path} is missing"
    # Git may check files out with other line endings.
    is_same = path.read_bytes().replace(b"\r\n", b"\n") == text.encode().replace(b"\r\n", b"\n")
    return None if is_same else f"{path} doesn't match {origin}"


def abandoned(out: Path) -> list[Path]:
    """The pages, tables and plots of benchmarks that have no records any more."""
    editions = Editions()
    names = {name for shelf in Shelf.all_in(out) for name in editions.of(shelf).files}
    return _leftovers(out, _pages_and_plots(out), {*names, "index.md"})


def folder_lock(out: Path) -> BaseFileLock:
    """Held from reading the records to writing the boards, so that the last run to finish sees all the others' work."""
    return lock(f"boards-{digest(str(out.resolve()))}")


def _covering(editions: Mapping[Shelf, Edition | None]) -> dict[str, str]:
    """A shelf that can't be read has no edition."""
    unreadable = [shelf.benchmark for shelf, edition in editions.items() if not edition]
    lines = (edition.csv_lines if edition else _last_csv_lines(shelf) for shelf, edition in editions.items())
    return {
        "index.md": index_text([edition.summary for edition in editions.values() if edition], unreadable),
        RESULTS: HEADER + "".join(lines),
    }


def _last_csv_lines(shelf: Shelf) -> str:
    results = shelf.out / RESULTS
    text = results.read_bytes().decode("utf-8-sig", "replace") if results.exists() else ""
    rows = (row for row in csv.DictReader(io.StringIO(text, newline="")) if row.get("benchmark") == shelf.benchmark)
    return csv_lines(rows)


def _pages_and_plots(out: Path) -> list[Path]:
    return [path for pattern in ("*.md", "*.tex", "plots/*/*.svg") for path in out.glob(pattern)]


def _leftovers(out: Path, paths: Iterable[Path], wanted: Collection[str]) -> list[Path]:
    """Those of `paths` that aren't wanted. Only files with our stamp at the top count: the rest are the user's."""
    unwanted = (path for path in sorted(paths) if path.relative_to(out).as_posix() not in wanted and path.is_file())
    return [path for path in unwanted if STAMP.encode() in path.read_bytes()[:200]]


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("fsbench").warning(message)
