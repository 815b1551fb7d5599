"""The index page of an output folder."""

from collections.abc import Iterable

from fsbench.boards.markdown import LEFT, RIGHT, document, grid, link, paragraph, score
from fsbench.boards.model import Board, Row
from fsbench.boards.text import LEAK, ONE_SEED, capitalised, markdown

MOST_NAMED = 3
INTRODUCTION = (
    "The leader of each table, in percent with its total 95% interval, and the entries that share its rank. "
    f"{ONE_SEED} marks a single training seed, and {LEAK} a backbone that has seen test classes. "
    "Every row is in [results.csv](results.csv)."
)


def index_text(sections: Iterable[str]) -> str:
    return document(["# Leaderboards", INTRODUCTION, *sections])


def index_section(board: Board) -> str:
    listing, shows_groups = board.listing, board.shows_groups
    lines = [
        [markdown(table.setting), *[markdown(group.title)] * shows_groups, *_leaders(rows)]
        for table in board.headline
        for group, rows in table.groups.items()
        if not group.is_analysis
    ]
    columns = [("Setting", LEFT), *[("Group", LEFT)] * shows_groups, ("Leader", LEFT)]
    columns += [(markdown(capitalised(board.metrics[0])), RIGHT), ("Tied with", LEFT)]
    not_run = len({entry.label for table in board.tables for entry in table.not_run})
    blocks = [
        f"## {link(markdown(listing.title), f'{listing.benchmark}.md')}",
        paragraph(listing.description.partition("\n\n")[0]),
        grid(columns, lines) * bool(lines),
        f"Not run in full: {not_run} of {len(listing.entries)} entries." * bool(not_run),
    ]
    return "\n\n".join(filter(None, blocks))


def unreadable_section(benchmark: str) -> str:
    return (
        f"## {link(markdown(benchmark), f'{benchmark}.md')}\n\n"
        "Some of its records can't be read, so its page and its rows in results.csv are as they were last built. "
        "`fsbench leaderboard` names the file."
    )


def _leaders(rows: list[Row]) -> list[str]:
    leader, *others = rows
    tied = [markdown(row.marked_label) for row in others if row.rank == 1]
    named = ", ".join(tied[:MOST_NAMED]) + f" and {len(tied) - MOST_NAMED} more" * (len(tied) > MOST_NAMED)
    return [markdown(leader.marked_label), score(leader), named or ("–" if leader.rank else "no ranks")]
