"""A board's markdown page."""

import html
from collections.abc import Iterator

from fsbench.boards.claims import claims_section
from fsbench.boards.credits import SUBMITTED, refused_section
from fsbench.boards.entries import entry_sections, machines_of
from fsbench.boards.markdown import by_setting, document, folded, link, paragraph
from fsbench.boards.model import Board, legend
from fsbench.boards.norms import norms_section
from fsbench.boards.plots import Plots, ablations
from fsbench.boards.tables import overview, ranked
from fsbench.boards.text import capitalised, markdown, one_line, parameter_name, plugin_text, value_text
from fsbench.boards.tuning import tuning_section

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


def _blocks(board: Board, plots: Plots) -> Iterator[str]:
    listing = board.listing
    yield f"# {markdown(listing.title)}"
    yield from map(paragraph, listing.description.split("\n\n"))
    yield f"> **Caveat:** {markdown(listing.caveat)}" * bool(listing.caveat)
    yield _facts(board)
    intervals = OTHER_INTERVALS.format(*map(markdown, listing.covers)) if listing.covers else EPISODE_INTERVALS
    groups = " Entries are ranked only within their group." * board.shows_groups
    yield f"Scores are in percent, with 95% intervals. {intervals} {RANKS}{groups}"
    yield SUBMITTED * bool(board.field.submitted)
    if len(listing.settings) > 1 and board.headline_rows:
        yield overview(board)
    yield "<br>".join(legend(board.rows))
    yield from claims_section(board)
    yield plots.shots()
    for setting in listing.settings:
        first, *others = (table for table in board.tables if table.setting == setting)
        yield f"## {markdown(setting)}"
        yield from ranked(board, first)
        yield plots.intervals(first)
        for table in others:
            yield folded(html.escape(capitalised(one_line(table.metric))), ranked(board, table))
    yield from tuning_section(board)
    yield from _ablations(board, plots)
    yield from norms_section(board)
    if curves := plots.training():
        yield from ("## Training", *curves)
    yield from entry_sections(board)
    yield from refused_section(board)
    downloads = [link("All boards", "index.md"), link("LaTeX", f"{listing.benchmark}.tex"), link("CSV", "results.csv")]
    yield from ("---", " · ".join(downloads))


def _facts(board: Board) -> str:
    """The data, the protocol without what the settings vary, and how the suite's own entries were run."""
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
    tuned = len({row.entry.label for row in board.rows if row.tuned})
    facts = {
        "Data": "; ".join(data),
        "Protocol": markdown(plugin_text(protocol.model_copy(update={"parameters": shared}))),
        "Source": markdown(records[0].dataset.citation),
        "Run on": markdown(machines_of(records)),
        "Tuned": f"{tuned} of {len(board.listing.entries)} entries, to [these values](#tuned-parameters)" * bool(tuned),
    }
    return "\n".join(f"- **{title}:** {text}" for title, text in facts.items() if text)


def _ablations(board: Board, plots: Plots) -> Iterator[str]:
    for number, (family, keys, lines) in enumerate(ablations(board)):
        yield "## Ablations" * (number == 0)
        yield f"### {markdown(family)}"
        points = [([markdown(value_text(entry.point[key])) for key in keys], rows) for entry, rows in lines]
        yield by_setting([markdown(parameter_name(key)) for key in keys], board.listing.settings, points)
        yield plots.ablation(family, keys, lines)
