"""The index page of an output folder: the leaders of all its boards, and our scores beside the published ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fsbench.boards.markdown import LEFT, RIGHT, document, grid, link, small_print
from fsbench.boards.summary import Summary
from fsbench.boards.text import markdown

LEADERS = (
    "The leader in each setting, in percent with its total 95% interval, and the entries that share its rank. "
    "Every row is in [results.csv](results.csv)."
)
PUBLISHED = (
    "Ours is in percent with its total 95% interval. The published figure has noise of its own, and may come from "
    "another recipe or backbone, so a difference is no test. The boards have our recipes."
)
UNREADABLE = (
    "Some records of {} can't be read, so the page and its rows in results.csv are as they were last built. "
    "`fsbench leaderboard` names the file."
)


def index_text(boards: Sequence[Summary], unreadable: Sequence[str]) -> str:
    return document(_blocks(boards, unreadable))


def _blocks(boards: Sequence[Summary], unreadable: Sequence[str]) -> Iterator[str]:
    compared = [board for board in boards if board["published"]]
    yield "# Leaderboards"
    yield LEADERS + " Further down are [the published figures](#beside-the-published-figures)." * bool(compared)
    yield from (UNREADABLE.format(link(markdown(name), f"{name}.md")) for name in unreadable)
    caveats = list(dict.fromkeys(board["caveat"] for board in boards if board["caveat"]))
    alike = defaultdict(list)
    for board in boards:
        alike[board["metric"], *board["settings"]].append(board)
    yield from (_leaders(own, caveats) for own in sorted(alike.values(), key=len, reverse=True))
    yield _footnotes(boards, caveats)
    if compared:
        yield from ("## Beside the published figures", PUBLISHED, _published(compared, caveats))
        yield _footnotes(compared, caveats)


def _leaders(boards: Sequence[Summary], caveats: Sequence[str]) -> str:
    """One table, of boards that share their metric and settings."""
    metric, settings = boards[0]["metric"], boards[0]["settings"]
    shows_groups = any(board["shows_groups"] for board in boards)
    lines = []
    for board in boards:
        name = _name(board, caveats) + small_print([board["remark"]])
        for number, (group, *cells) in enumerate(board["leaders"] or [["", *"–" * len(settings)]]):
            lines.append([name * (number == 0), *[group] * shows_groups, *cells])
    return grid([(heading, LEFT) for heading in (metric, *["Group"] * shows_groups, *settings)], lines)


def _published(boards: Sequence[Summary], caveats: Sequence[str]) -> str:
    columns = [(heading, LEFT) for heading in ("Board", "Entry", "Setting")]
    columns += [(heading, RIGHT) for heading in ("Ours", "Published", "Difference")]
    lines = (
        [_name(board, caveats) * (number == 0), *cells]
        for board in boards
        for number, cells in enumerate(board["published"])
    )
    return grid(columns, lines)


def _name(board: Summary, caveats: Sequence[str]) -> str:
    return board["link"] + (_number(board["caveat"], caveats) if board["caveat"] else "")


def _number(caveat: str, caveats: Sequence[str]) -> str:
    return f"<sup>{caveats.index(caveat) + 1}</sup>"


def _footnotes(boards: Sequence[Summary], caveats: Sequence[str]) -> str:
    marks = sorted({line for board in boards for line in board["legend"]})
    used = {board["caveat"] for board in boards}
    return "<br>".join([*marks, *(f"{_number(caveat, caveats)} {caveat}" for caveat in caveats if caveat in used)])
