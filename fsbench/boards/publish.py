"""Writing an output folder's boards, index and `results.csv`."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from tabulate import tabulate

from fsbench.boards.results import result_rows
from fsbench.files import write_atomically
from fsbench.records.shelf import Shelf


def publish(out: Path, benchmarks: Collection[str] | None = None) -> None:
    """Rebuild the pages of `benchmarks`, or of all, and the files that cover the whole folder."""
    shelves = Shelf.all_in(out)
    for shelf in shelves:
        if benchmarks is None or shelf.benchmark in benchmarks:
            write_atomically(out / f"{shelf.benchmark}.md", terminal_table(shelf))
    write_atomically(out / "index.md", "".join(f"- [{s.benchmark}]({s.benchmark}.md)\n" for s in shelves))
    rows, text = [row for shelf in shelves for row in result_rows(shelf)], io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(out / "results.csv", text.getvalue())


def terminal_table(shelf: Shelf) -> str:
    return tabulate(result_rows(shelf), headers="keys", tablefmt="github", floatfmt=".2f")
