"""A page's tables of scores: all settings side by side, and each setting with its ranks."""

from collections.abc import Iterator

from fsbench.boards.markdown import (
    LEFT,
    RIGHT,
    anchor,
    bold_if,
    by_setting,
    grid,
    link_in,
    link_to_entry,
    marked,
    small_print,
    unbroken,
)
from fsbench.boards.model import Board, Row, Table
from fsbench.boards.text import LEAK, capitalised, figure, markdown, plus_minus, with_interval


def overview(board: Board) -> str:
    lines: list[tuple[list[str], dict[str, Row]]] = []
    for group, entries in board.across_settings(board.metrics[0]).items():
        lines += [([f"*{markdown(group.title)}*"], {})] if board.shows_groups else []
        lines += [([markdown(label)], rows) for label, rows in entries.items()]
    return by_setting([f"{markdown(capitalised(board.metrics[0]))} ± total"], board.listing.settings, lines)


def ranked(board: Board, table: Table) -> Iterator[str]:
    metric = markdown(capitalised(board.metric_heading(table.metric)))
    for group, rows in table.groups.items():
        yield f"### {markdown(group.title)}" * board.shows_groups
        if reason := rows[0].contest.estimates.reason:
            yield f"> **No total interval or rank.** {markdown(reason)}"
        has_published = any(row.published is not None for row in rows)
        headings = [metric, "Total CI", "Usual CI", "Gap to leader", *["Published"] * has_published]
        columns = [("Rank", RIGHT), ("Entry", LEFT), *((heading, RIGHT) for heading in headings), ("Records", LEFT)]
        yield grid(columns, (_cells(board, row, has_published) for row in rows))
    if table.not_run:
        yield "**Not run:** " + ", ".join(map(link_to_entry, table.not_run))


def _cells(board: Board, row: Row, has_published: bool) -> list[str]:
    remarks = [f"{LEAK} {row.leak}" * bool(row.leak), *row.remarks]
    best = "highest" if row.group.is_analysis else "leader"
    shelf, is_single = board.shelf, row.seeds_asked == 1
    records = [link_in(shelf.out, "record" if is_single else str(r.seed), shelf.record_path(r.id)) for r in row.records]
    return [
        bold_if(row.rank == 1, str(row.rank or "–")),
        marked(markdown(row.entry.label), [row]) + small_print(map(markdown, remarks)),
        bold_if(row.rank == 1, figure(row.mean)),
        unbroken(plus_minus(row.ci_total)),
        unbroken(plus_minus(row.ci_usual)),
        best if row.is_leader else unbroken(with_interval(row.gap, row.gap_ci)),
        *["" if row.published is None else str(row.published)] * has_published,
        unbroken("seed " * (not is_single)) + " ".join(records) + unbroken(f" · [command](#{anchor(row.entry)})"),
    ]
