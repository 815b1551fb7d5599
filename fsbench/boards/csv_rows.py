"""A board as the rows of `results.csv`."""

import csv
import io
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from fsbench.boards.model import Board, Row
from fsbench.boards.text import spreadsheet

COLUMNS = (
    *("benchmark", "label", "method", "backbone", "setting", "ways", "shots", "metric"),
    *("mean", "ci_episodes", "ci_total", "rank", "gap", "gap_ci", "group", "seeds", "episodes", "seconds"),
    *("published", "seen_test_classes", "notes", "no_total_reason", "fingerprint", "device", "caveat"),
)
HEADER = ",".join(COLUMNS) + "\n"


def rows_of(board: Board) -> list[dict[str, Any]]:
    """In the suite's order of entries, so that a changed score moves no line."""
    return [_values(board, row) for row in board.rows_by_entry]


def csv_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    lines = []
    for row in rows:
        # With the default line ending, which makes the writer quote both kinds of line break.
        csv.writer(line := io.StringIO()).writerow(row.get(column) for column in COLUMNS)
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def guarded(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row with no text that a spreadsheet would run as a formula."""
    return {column: spreadsheet(value) if isinstance(value, str) else value for column, value in row.items()}


def _values(board: Board, row: Row) -> dict[str, Any]:
    record = row.records[0]
    scores = record.scores[board.listing.metrics[board.metrics.index(row.metric)]]
    return {
        "benchmark": board.listing.benchmark,
        "label": row.entry.label,
        "method": record.method.name,
        "backbone": record.backbone.name if record.backbone else None,
        "setting": row.setting,
        "ways": record.protocol.parameters.get("ways"),
        "shots": record.protocol.parameters.get("shots"),
        "metric": row.metric,
        "mean": row.mean,
        "ci_episodes": row.ci_usual,
        "ci_total": row.ci_total,
        "rank": row.rank,
        "gap": row.gap,
        "gap_ci": row.gap_ci,
        "group": row.group.title,
        "seeds": len(row.records),
        "episodes": record.protocol.parameters.get("trials", scores.count),
        "seconds": float(f"{fmean(record.seconds for record in row.records):.4g}"),
        "published": row.published,
        "seen_test_classes": row.leak,
        "notes": "; ".join(row.notes) or None,
        "no_total_reason": row.contest.estimates.reason,
        "fingerprint": record.fingerprint,
        "device": "; ".join(dict.fromkeys(each.device for each in row.records)) or None,
        "caveat": board.listing.caveat or None,
    }
