"""From a benchmark's records to its board."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fsbench.boards.contest import Contest, Test, Tests
from fsbench.boards.model import Board, Group, Row, Table, percent
from fsbench.boards.submitted import Field
from fsbench.records.listing import ListedEntry, metric_name
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.records.submission import Entrant
from fsbench.statistics import standings

# An entry's records, one a seed, that share a test and a group.
Seeds = tuple[ListedEntry, Group, list[Record]]


def read_board(shelf: Shelf, entrants: Sequence[Entrant] | None = None) -> Board:
    """With `entrants`, the board as it would be if those were its submissions."""
    field = Field.of(shelf, entrants)
    reader, listing = _Reader(shelf, field), field.listing
    tables = [reader.table(setting, metric) for setting in listing.settings for metric in listing.metrics]
    return Board(shelf, field, tables)


class _Reader:
    def __init__(self, shelf: Shelf, field: Field) -> None:
        records = field.records(shelf)
        self.shelf, self.listing, self.records = shelf, field.listing, records
        self.self_reported = {label for label, entrant in field.submitted.items() if entrant.status != "verified"}
        tests, by_setting = Tests(), defaultdict(set)
        self.tests = {row_id: tests.of(record) for row_id, record in records.items()}
        for row_id, test in self.tests.items():
            by_setting[records[row_id].setting].add(test)
        # Groups are named by whatever differs within a setting, and by data that differs between settings.
        self.telling = {key for each in by_setting.values() for key in _differing(each)}
        self.telling |= _differing(self.tests.values()) & {"data", "protocol version"}

    def table(self, setting: str, metric: str) -> Table:
        by_test: dict[Test, list[Seeds]] = defaultdict(list)
        not_run = []
        for entry in self.listing.entries:
            found = defaultdict(list)
            for row_id in entry.rows[setting]:
                if (record := self.records.get(row_id)) and metric in record.scores:
                    found[self.tests[row_id], self._group(entry, record)].append(record)
            for (test, group), records in found.items():
                by_test[test].append((entry, group, records))
            if not found:
                not_run.append(entry)
        rows = [row for entrants in by_test.values() for row in self._rows_apart(setting, metric, entrants)]
        return Table(setting, metric_name(metric), sorted(rows, key=_best_first), not_run)

    def _group(self, entry: ListedEntry, record: Record) -> Group:
        facts = sorted(fact for fact in self.tests[record.id] if fact[0] in self.telling)
        test = ", ".join(f"{key} {value[:12] if key == 'data' else value}" for key, value in facts)
        is_self_reported = entry.label in self.self_reported
        return Group(is_self_reported, test, record.has_outside_data, record.transductive, record.is_analysis)

    def _rows_apart(self, setting: str, metric: str, entrants: list[Seeds]) -> list[Row]:
        """A contest pools the spread between seeds, so the other rows get one without the self-reported ones."""
        trusted = [each for each in entrants if not each[1].is_self_reported]
        others = [each for each in entrants if each[1].is_self_reported]
        rows = list(self._rows(setting, metric, trusted)) if trusted else []
        return rows + (list(self._rows(setting, metric, trusted + others))[len(trusted) :] if others else [])

    def _rows(self, setting: str, metric: str, entrants: list[Seeds]) -> Iterator[Row]:
        _, groups, seeds = zip(*entrants, strict=True)
        contest = Contest.of(self.shelf, metric, seeds, groups)
        for position, standing in enumerate(standings(contest.estimates, contest.entries)):
            entry, group, records = entrants[position]
            yield Row(
                entry=entry,
                setting=setting,
                metric=metric_name(metric),
                records=records,
                group=group,
                contest=contest,
                position=position,
                mean=percent(standing.mean),
                ci_total=_percent(standing.ci_total),
                ci_usual=_percent(standing.ci_usual),
                rank=None if group.is_analysis else standing.rank,
                is_leader=standing.leader == position,
                gap=percent(standing.gap.mean),
                gap_ci=_percent(standing.gap.ci_total),
                published=entry.published.get(setting) if metric == self.listing.metrics[0] else None,
            )


def _best_first(row: Row) -> tuple[Group, float]:
    return row.group, row.mean if row.contest.estimates.lower_is_better else -row.mean


def _differing(tests: Iterable[Test]) -> set[str]:
    distinct = set(tests)
    shared = frozenset.intersection(*distinct) if distinct else frozenset()
    return {key for test in distinct for key, _ in test - shared}


def _percent(share: float | None) -> float | None:
    return None if share is None else percent(share)
