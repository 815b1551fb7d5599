"""The pieces of markdown that pages share. What they are given is markdown already, unless it says otherwise."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from fsbench.boards.model import Row, marks_of
from fsbench.boards.text import STAMP, figure, markdown, plus_minus
from fsbench.records.listing import ListedEntry

LEFT, RIGHT = ":--", "--:"


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join([f"<!-- {STAMP} -->", *filter(None, blocks)]) + "\n"


def grid(columns: Sequence[tuple[str, str]], lines: Iterable[Sequence[str]]) -> str:
    """A table from (heading, alignment) pairs. Cells aren't padded, so that a change touches only its own line."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (*zip(*columns, strict=True), *lines))


def by_setting(
    corner: Sequence[str], settings: Sequence[str], lines: Iterable[tuple[Sequence[str], Mapping[str, Row]]]
) -> str:
    """A table with a column for each setting, after those of `corner`. A line without rows is a subheading."""
    columns = [*((heading, LEFT) for heading in corner), *((markdown(setting), RIGHT) for setting in settings)]
    cells = (
        [*start, marked(last, rows.values()), *(score(rows[s]) if s in rows else "–" * bool(rows) for s in settings)]
        for (*start, last), rows in lines
    )
    return grid(columns, cells)


def score(row: Row) -> str:
    """The mean, in bold if no entry of its group beats it, with the total interval."""
    interval = f" {plus_minus(row.ci_total)}" * (row.ci_total is not None)
    return unbroken(bold_if(row.rank == 1, figure(row.mean)) + interval)


def marked(text: str, rows: Iterable[Row]) -> str:
    return text + unbroken(f" {marks}") if (marks := marks_of(rows)) else text


def small_print(remarks: Iterable[str]) -> str:
    """A second line for a cell, unless all the remarks are empty."""
    text = " · ".join(filter(None, remarks))
    return f"<br><sub>{text}</sub>" * bool(text)


def bold_if(condition: bool, text: str) -> str:
    return f"**{text}**" if condition else text


def unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def link(text: str, path: str) -> str:
    return f"[{text}]({quote(path)})"


def link_in(out: Path, text: str, target: Path) -> str:
    """A link from a page of the output folder `out` to one of its files."""
    return link(text, target.relative_to(out).as_posix())


def anchor(entry: ListedEntry) -> str:
    return f"entry-{hashlib.sha256(ascii(entry.label).encode()).hexdigest()[:8]}"


def link_to_entry(entry: ListedEntry, page: str = "") -> str:
    return f"[{markdown(entry.label)}]({quote(page)}#{anchor(entry)})"


def folded(summary: str, blocks: Iterable[str]) -> str:
    """`summary` is HTML."""
    return "\n\n".join([f"<details><summary>{summary}</summary>", *filter(None, blocks), "</details>"])


def shell_block(command: str) -> str:
    """`command` is plain text."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", command))])
    return f"{fence}sh\n{command}\n{fence}"


def paragraph(text: str) -> str:
    """Plain text that starts a block, where a dash or a number could begin a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", markdown(text))
