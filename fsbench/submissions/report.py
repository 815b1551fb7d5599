"""Verdicts, and what they would do to the boards, for the terminal and for a pull request."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tabulate import tabulate

from fsbench.boards.markdown import LEFT, RIGHT, grid, paragraph
from fsbench.boards.model import Row
from fsbench.boards.ranking import read_board
from fsbench.boards.text import figure, markdown, one_line, with_interval
from fsbench.records.attestation import Attestation, Status
from fsbench.records.shelf import Shelf
from fsbench.records.submission import Entrant, Submission

AGREEMENT = [("Setting", LEFT), ("Metric", LEFT), ("Submitted", RIGHT), ("Run again", RIGHT), ("Tolerance", RIGHT)]
CHANGE = [("Setting", LEFT), ("Group", LEFT), ("Entry", LEFT), ("Score", RIGHT), ("Rank now", RIGHT), ("Then", RIGHT)]


@dataclass(frozen=True)
class Section:
    """Plain text, which each format makes safe in its own way."""

    title: str
    remarks: list[str]
    columns: list[tuple[str, str]]
    lines: list[list[str]]

    def for_terminal(self) -> str:
        headings, sides = zip(*self.columns, strict=True)
        alignment = ["left" if side == LEFT else "right" for side in sides]
        cells = [list(map(one_line, line)) for line in self.lines]
        table = [tabulate(cells, headings, disable_numparse=True, colalign=alignment)] if cells else []
        return "\n".join([one_line(self.title), *table, *(f"- {one_line(remark)}" for remark in self.remarks)])

    def for_markdown(self) -> str:
        table = grid(self.columns, (list(map(markdown, line)) for line in self.lines)) * bool(self.lines)
        remarks = "\n".join(f"- {paragraph(remark)}" for remark in self.remarks)
        return "\n\n".join(filter(None, [f"## {markdown(self.title)}", table, remarks]))


def verdict_section(verdict: Attestation) -> Section:
    lines = [[a.setting, a.metric, *map(figure, (a.claimed, a.measured, a.tolerance))] for a in verdict.agreements]
    return Section(f"{verdict.benchmark}/{verdict.name}: {verdict.status}", verdict.problems, AGREEMENT, lines)


def board_changes(verdicts: Mapping[Submission, Attestation]) -> Iterator[Section]:
    """For each board on which a submission passed."""
    by_board = defaultdict(list)
    for submission, verdict in verdicts.items():
        by_board[submission.out, submission.benchmark].append(Entrant(submission, verdict))
    return (_board_change(own) for own in by_board.values() if any(each.status != "failed" for each in own))


def change_once_passed(submission: Submission, status: Status) -> Section:
    """What a new submission will do to its board, if it gets that status."""
    place = {"benchmark": submission.benchmark, "name": submission.name, "digest": submission.digest}
    hoped_for = Attestation(**place, status=status, problems=[], agreements=[], versions={})
    return _board_change([Entrant(submission, hoped_for)])


def _board_change(newcomers: list[Entrant]) -> Section:
    """The rows of these entrants of one board, and the rows whose rank they move. Nothing is written."""
    own = [each.submission for each in newcomers]
    shelf = Shelf(own[0].out, own[0].benchmark)
    others = [
        Entrant(each, each.attestation) for each in Submission.all_for(shelf.out, shelf.benchmark) if each not in own
    ]
    before, after = read_board(shelf, others), read_board(shelf, others + newcomers)
    ranks = {row.records[0].id: _rank(row) for table in before.headline for row in table.rows}
    lines = [
        [row.setting, row.group.title, row.marked_label, with_interval(row.mean, row.ci_total), was, _rank(row)]
        for table in after.headline
        for row in table.rows
        if (was := ranks.get(row.records[0].id, "new")) != _rank(row)
    ]
    return Section(f"How the board {after.listing.title} would change", [], CHANGE, lines)


def _rank(row: Row) -> str:
    return str(row.rank or "–")
