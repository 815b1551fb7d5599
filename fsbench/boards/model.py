"""A board as plain figures, ready to be written in any format. Scores and half-widths are in percent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from fsbench.boards.text import LEAK, MARKS, ONE_SEED, assignments
from fsbench.records.listing import ListedEntry, Listing
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf

if TYPE_CHECKING:
    from fsbench.boards.contest import Contest
    from fsbench.boards.submitted import Field


@dataclass(frozen=True, order=True)
class Group:
    """Rows that may be ranked together."""

    is_self_reported: bool
    test: str
    """What sets their test apart, on a board whose records don't all share one."""
    has_outside_data: bool
    is_transductive: bool
    is_analysis: bool = False
    """Whether the test classes helped to choose the training set. Such rows can be compared, but get no rank."""

    @property
    def title(self) -> str:
        kind = "Transductive" if self.is_transductive else "Inductive"
        kind = f"Self-reported, {kind.lower()}" if self.is_self_reported else kind
        kind += ", with outside pretraining" * self.has_outside_data
        return (
            kind
            + ": analyses that used the test classes, not ranked" * self.is_analysis
            + f" ({self.test})" * bool(self.test)
        )


@dataclass(frozen=True, eq=False)
class Row:
    """An entry in one setting and metric, over the seeds that have records."""

    entry: ListedEntry
    setting: str
    metric: str
    records: list[Record]
    group: Group
    contest: Contest
    position: int
    """Among the contest's entries."""

    mean: float
    ci_total: float | None
    ci_usual: float | None
    rank: int | None
    is_leader: bool
    gap: float
    gap_ci: float | None
    published: float | None

    @property
    def seeds_asked(self) -> int:
        return len(self.entry.rows[self.setting])

    @property
    def seeds_short(self) -> str:
        """A remark, if some seeds have no record."""
        return f"only {len(self.records)} of {self.seeds_asked} seeds" * (len(self.records) < self.seeds_asked)

    @property
    def has_one_seed(self) -> bool:
        """Whether the score depends on a seed, and there is no second one to show how much."""
        return len(self.records) == 1 and self.records[0].network is not None

    @property
    def leak(self) -> str | None:
        return next((record.seen_test_classes for record in self.records if record.seen_test_classes), None)

    @property
    def marked_label(self) -> str:
        return f"{self.entry.label} {marks_of([self])}".rstrip()

    @property
    def tuned(self) -> str:
        """The values that tuning chose, if there was any."""
        winners = (trial.point for record in self.records for trial in record.tuning if trial.chosen)
        return " or ".join(dict.fromkeys(assignments(point) or "unset" for point in winners))

    @property
    def remarks(self) -> list[str]:
        """All that a reader must know about the row, apart from its marks and its tuning."""
        own = [note for record in self.records for note in record.notes]
        is_mixed = len({record.provenance.get("code") for record in self.records}) > 1
        mixed = "its seeds were run with different code: run them again" * is_mixed
        return list(dict.fromkeys(filter(None, [self.seeds_short, mixed, *own, self.entry.note])))

    @property
    def notes(self) -> list[str]:
        """The remarks with the tuning, for formats that have no other place for it."""
        return [f"tuned: {self.tuned}"] * bool(self.tuned) + self.remarks


@dataclass(frozen=True, eq=False)
class Table:
    """One setting in one metric."""

    setting: str
    metric: str
    rows: list[Row]
    """By group, then best first."""
    not_run: list[ListedEntry]

    @cached_property
    def groups(self) -> dict[Group, list[Row]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.group].append(row)
        return dict(groups)


@dataclass(frozen=True, eq=False)
class Board:
    shelf: Shelf
    field: Field
    tables: list[Table]
    """By setting, then by metric."""

    @property
    def listing(self) -> Listing:
        return self.field.listing

    @cached_property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]

    @cached_property
    def rows_by_entry(self) -> list[Row]:
        """In the suite's order of entries, which no score changes."""
        order = {entry.label: number for number, entry in enumerate(self.listing.entries)}
        return sorted(self.rows, key=lambda row: order[row.entry.label])

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(table.metric for table in self.tables))

    def metric_heading(self, metric: str) -> str:
        is_cost = any(row.contest.estimates.lower_is_better for row in self.rows if row.metric == metric)
        return metric + " (lower is better)" * is_cost

    def tables_in(self, metric: str) -> list[Table]:
        return [table for table in self.tables if table.metric == metric]

    @property
    def headline(self) -> list[Table]:
        """The tables of the first metric."""
        return self.tables_in(self.metrics[0])

    @property
    def headline_rows(self) -> list[Row]:
        return [row for table in self.headline for row in table.rows]

    @cached_property
    def shows_groups(self) -> bool:
        """Whether the groups need naming: they don't if every row is plainly inductive."""
        return any(row.group != Group(False, "", False, False) for row in self.rows)

    def across_settings(self, metric: str) -> dict[Group, dict[str, dict[str, Row]]]:
        """The rows by group, label and setting, as a paper's table has them: in the suite's order."""
        lines: dict[Group, dict[str, dict[str, Row]]] = {}
        for row in sorted((row for row in self.rows_by_entry if row.metric == metric), key=lambda row: row.group):
            lines.setdefault(row.group, {}).setdefault(row.entry.label, {})[row.setting] = row
        return lines


def marks_of(rows: Iterable[Row]) -> str:
    """The marks that any of the rows has."""
    found = {mark for row in rows for mark in ONE_SEED * row.has_one_seed + LEAK * bool(row.leak)}
    return "".join(sorted(found))


def legend(rows: Iterable[Row]) -> list[str]:
    """What the marks on these rows mean."""
    return [f"{mark} {MARKS[mark]}" for mark in marks_of(rows)]


def percent(share: float) -> float:
    """Rounded, so that the last bits, which differ between machines, decide no printed digit."""
    return round(round(100 * share, 10), 6) + 0.0
