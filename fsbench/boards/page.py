"""A board's markdown page."""

import html
from collections.abc import Iterator

from fsbench.boards.claims import claims_section
from fsbench.boards.credits import SUBMITTED, refused_section
from fsbench.boards.entries import anchor, entry_sections
from fsbench.boards.markdown import (
    LEFT,
    RIGHT,
    bold_if,
    by_setting,
    document,
    folded,
    grid,
    link,
    link_in,
    marked,
    paragraph,
    unbroken,
)
from fsbench.boards.model import Board, Row, Table
from fsbench.boards.norms import norms_section
from fsbench.boards.plots import Plots, ablations
from fsbench.boards.text import (
    LEAK,
    ONE_SEED,
    capitalised,
    figure,
    markdown,
    one_line,
    parameter_name,
    plugin_text,
    plus_minus,
    value_text,
    with_interval,
)

EPISODE_INTERVALS = (
    "The **total** interval covers the choice of episodes, of test images within these classes and, where there are "
    "several, of training seeds. The **usual** one, which papers print, covers the episodes alone."
)
OTHER_INTERVALS = (
    "The **total** interval covers {} and, where there are several, training seeds. The **usual** one covers {} alone."
)
RANKS = (
    "A rank is 1 plus the number of entries that beat this one in paired tests, under Holm's correction; bold marks "
    "rank 1. A gap's interval is total and paired, with no correction."
)


def page_text(board: Board, plots: Plots) -> str:
    """The page. Its plots are added to `plots`."""
    return document(_blocks(board, plots))


def _legend(rows: list[Row]) -> str:
    """What the marks on these rows mean."""
    seed = f"{ONE_SEED} One training seed: the total interval leaves out the spread between seeds."
    leak = f"{LEAK} The backbone has seen test classes, so the score is not a fair few-shot result."
    return "<br>".join([seed] * any(row.has_one_seed for row in rows) + [leak] * any(row.leak for row in rows))


def _blocks(board: Board, plots: Plots) -> Iterator[str]:
    listing = board.listing
    yield f"# {markdown(listing.title)}"
    yield from map(paragraph, listing.description.split("\n\n"))
    yield _facts(board)
    intervals = OTHER_INTERVALS.format(*map(markdown, listing.covers)) if listing.covers else EPISODE_INTERVALS
    groups = " Entries are ranked only within their group." * board.shows_groups
    yield f"Scores are in percent, with 95% intervals. {intervals} {RANKS}{groups}"
    yield SUBMITTED * bool(board.field.submitted)
    if len(listing.settings) > 1 and any(table.rows for table in board.headline):
        yield _overview(board)
    yield _legend(board.rows)
    yield from claims_section(board)
    yield plots.shots()
    for setting in listing.settings:
        first, *others = (table for table in board.tables if table.setting == setting)
        yield f"## {markdown(setting)}"
        yield from _table(board, first)
        yield plots.intervals(first)
        for table in others:
            yield folded(html.escape(capitalised(one_line(table.metric))), _table(board, table))
    yield from _ablations(board, plots)
    yield from norms_section(board)
    if curves := plots.training():
        yield from ("## Training", *curves)
    yield from entry_sections(board)
    yield from refused_section(board)
    downloads = [link("All boards", "index.md"), link("LaTeX", f"{listing.benchmark}.tex"), link("CSV", "results.csv")]
    yield from ("---", " · ".join(downloads))


def _facts(board: Board) -> str:
    """The data and the protocol, without what the settings vary."""
    rows = [row for row in board.rows if row.entry.label not in board.field.submitted] or board.rows
    records = [record for row in rows for record in row.records]
    if not records:
        return "No entry has been run."
    data = dict.fromkeys(
        f"{markdown(plugin_text(record.dataset))}, fingerprint {markdown(record.fingerprint[:12])}"
        for record in records
    )
    protocol = records[0].protocol
    shared = {
        key: value
        for key, value in protocol.parameters.items()
        if all(record.protocol.parameters.get(key) == value for record in records)
    }
    lines = [
        f"**Data:** {'; '.join(data)}",
        f"**Protocol:** {markdown(plugin_text(protocol.model_copy(update={'parameters': shared})))}",
        *[f"**Source:** {markdown(records[0].dataset.citation)}"] * bool(records[0].dataset.citation),
    ]
    return "\n".join(f"- {line}" for line in lines)


def _overview(board: Board) -> str:
    lines: list[tuple[list[str], dict[str, Row]]] = []
    for group, entries in board.across_settings(board.metrics[0]).items():
        lines += [([f"*{markdown(group.title)}*"], {})] if board.shows_groups else []
        lines += [([markdown(label)], rows) for label, rows in entries.items()]
    return by_setting([f"{markdown(capitalised(board.metrics[0]))} ± total"], board.listing.settings, lines)


def _table(board: Board, table: Table) -> Iterator[str]:
    for group, rows in table.groups.items():
        yield f"### {markdown(group.title)}" * board.shows_groups
        if reason := rows[0].contest.estimates.reason:
            yield f"> **No total interval or rank.** {markdown(reason)}"
        has_published = any(row.published is not None for row in rows)
        headings = [
            markdown(capitalised(table.metric)) + " (lower is better)" * rows[0].contest.estimates.lower_is_better,
            "Total CI",
            "Usual CI",
            "Gap to leader",
            *["Published"] * has_published,
        ]
        columns = [("Rank", RIGHT), ("Entry", LEFT), *((heading, RIGHT) for heading in headings), ("Records", LEFT)]
        yield grid(columns, (_cells(board, row, has_published) for row in rows))
    if table.not_run:
        yield "**Not run:** " + ", ".join(f"[{markdown(e.label)}](#{anchor(e)})" for e in table.not_run)


def _cells(board: Board, row: Row, has_published: bool) -> list[str]:
    notes = " · ".join(map(markdown, [f"{LEAK} {row.leak}"] * bool(row.leak) + row.notes))
    best = "highest" if row.group.is_analysis else "leader"
    shelf, is_single = board.shelf, row.seeds_asked == 1
    records = [link_in(shelf.out, "record" if is_single else str(r.seed), shelf.record_path(r.id)) for r in row.records]
    return [
        bold_if(row.rank == 1, str(row.rank or "–")),
        marked(markdown(row.entry.label), [row]) + f"<br><sub>{notes}</sub>" * bool(notes),
        bold_if(row.rank == 1, figure(row.mean)),
        unbroken(plus_minus(row.ci_total)),
        unbroken(plus_minus(row.ci_usual)),
        best if row.is_leader else unbroken(with_interval(row.gap, row.gap_ci)),
        *["" if row.published is None else str(row.published)] * has_published,
        unbroken("seed " * (not is_single)) + " ".join(records) + unbroken(f" · [command](#{anchor(row.entry)})"),
    ]


def _ablations(board: Board, plots: Plots) -> Iterator[str]:
    for number, (family, keys, lines) in enumerate(ablations(board)):
        yield "## Ablations" * (number == 0)
        yield f"### {markdown(family)}"
        points = [([markdown(value_text(entry.point[key])) for key in keys], rows) for entry, rows in lines]
        yield by_setting([markdown(parameter_name(key)) for key in keys], board.listing.settings, points)
        yield plots.ablation(family, keys, lines)
