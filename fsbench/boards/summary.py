"""What a board brings to the index: its leaders, and its scores that have a published figure."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from fsbench.boards.markdown import link, link_to_entry, marked, score, small_print, unbroken
from fsbench.boards.model import Board, Row, legend
from fsbench.boards.text import capitalised, figure, markdown, with_interval


class Summary(TypedDict):
    """All of it is markdown. It is kept in the cache as JSON."""

    link: str
    caveat: str
    remark: str
    metric: str
    settings: list[str]
    shows_groups: bool
    leaders: list[list[str]]
    """For each group: its title, and a cell for each setting."""
    published: list[list[str]]
    """For each published figure: the entry, the setting, our score, that figure and the difference."""
    legend: list[str]


def summary_of(board: Board) -> Summary:
    listing, rows = board.listing, board.headline_rows
    not_run = len({entry.label for table in board.tables for entry in table.not_run})
    groups = sorted({row.group for row in rows if not row.group.is_analysis})
    return Summary(
        link=link(markdown(listing.title), board.shelf.page.name),
        caveat=markdown(listing.caveat),
        remark=f"{not_run} of {len(listing.entries)} entries not run in full" * bool(not_run),
        metric=markdown(capitalised(board.metric_heading(board.metrics[0]))),
        settings=list(map(markdown, listing.settings)),
        shows_groups=board.shows_groups,
        leaders=[
            [markdown(group.title), *(_leader(table.groups.get(group, [])) for table in board.headline)]
            for group in groups
        ],
        published=list(_published(board)),
        legend=legend(row for row in rows if row.is_leader or row.rank == 1 or row.published is not None),
    )


def _leader(rows: Sequence[Row]) -> str:
    if not rows:
        return "–"
    leader, *others = rows
    tied = [row for row in others if row.rank == 1]
    ties = f"tied with {_named(tied[0])}" + f" and {len(tied) - 1} more" * (len(tied) > 1) if tied else ""
    remarks = [leader.seeds_short, ties, "no ranks" * (leader.rank is None)]
    return f"{score(leader)} {_named(leader)}{small_print(remarks)}"


def _named(row: Row) -> str:
    return marked(markdown(row.entry.label), [row])


def _published(board: Board) -> Iterator[list[str]]:
    previous = None
    for row in board.rows_by_entry:
        if row.published is None:
            continue
        remarks = [row.seeds_short, "an analysis that used the test classes" * row.group.is_analysis, row.entry.note]
        entry = marked(link_to_entry(row.entry, board.shelf.page.name), [row]) + small_print(map(markdown, remarks))
        setting = unbroken(markdown(row.setting)).replace("-", "\N{NON-BREAKING HYPHEN}")
        setting += f", {markdown(row.metric)}" * (row.metric != "accuracy")
        difference = round(round(row.mean, 2) - row.published, 2)  # So that the printed figures add up.
        yield [
            entry * (entry != previous),
            setting,
            unbroken(with_interval(row.mean, row.ci_total)),
            str(row.published),
            "+" * (difference > 0) + figure(difference),
        ]
        previous = entry
