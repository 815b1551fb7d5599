"""A benchmark's results for Python code."""

from typing import Any

from fsbench.boards.edition import Editions
from fsbench.records.shelf import Shelf


def result_rows(shelf: Shelf) -> list[dict[str, Any]]:
    """The rows of `results.csv`, with labels as they were given. Entries that have no record have no row."""
    return [dict(row) for row in Editions().of(shelf).rows]
