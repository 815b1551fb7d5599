"""A board for the terminal."""

from tabulate import tabulate

from fsbench.boards.model import Board, Row, Table, legend
from fsbench.boards.text import LEAK, figure, one_line, plus_minus, with_interval


def terminal_text(board: Board) -> str:
    """A table for each metric, with the notes beneath."""
    parts = []
    for metric in board.metrics:
        lines = [line for table in board.tables_in(metric) for line in _lines(board, table)]
        headers = ["", "rank", "entry", one_line(board.metric_heading(metric)), "total", "usual", "gap to leader"]
        alignment = ["left", "right", "left", "right", "right", "right", "right"]
        parts.append(tabulate(lines, headers, disable_numparse=True, colalign=alignment))
    return "\n".join(["\n\n".join(parts), *map(one_line, _remarks(board))])


def _lines(board: Board, table: Table) -> list[list[str]]:
    lines = []
    for group, rows in table.groups.items():
        lines += [["", "", f"[{one_line(group.title)}]", "", "", "", ""]] if board.shows_groups else []
        lines += map(_line, rows)
    lines += [["", "", one_line(entry.label), "not run", "", "", ""] for entry in table.not_run]
    lines[0][0] = one_line(table.setting)
    return lines


def _line(row: Row) -> list[str]:
    label = one_line(row.marked_label)
    gap = "" if row.is_leader else with_interval(row.gap, row.gap_ci)
    return ["", str(row.rank or "–"), label, figure(row.mean), plus_minus(row.ci_total), plus_minus(row.ci_usual), gap]


def _remarks(board: Board) -> list[str]:
    remarks = [f"Caveat: {board.listing.caveat}"] * bool(board.listing.caveat) + legend(board.rows)
    remarks += [f"{LEAK} {row.entry.label}: {row.leak}" for row in board.rows if row.leak]
    settings: dict[str, dict[str, None]] = {}
    for row in board.rows:
        reason = row.contest.estimates.reason
        own = [f"{row.entry.label}: {note}" for note in row.notes]
        for remark in own + [f"No total interval or rank: {reason}"] * bool(reason):
            settings.setdefault(remark, {})[row.setting] = None
    for remark, where in settings.items():
        remarks.append(remark if len(where) == len(board.listing.settings) else f"{remark} ({', '.join(where)})")
    return list(dict.fromkeys(remarks))
