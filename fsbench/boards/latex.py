"""A board as LaTeX tables for a paper. They need the booktabs package and no other."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from fsbench.boards.model import Board, Row, marks_of
from fsbench.boards.text import STAMP, figure, latex

Item = TypeVar("Item")

# What fits on a page of the article class.
MOST_SETTINGS, MOST_LINES, LONGEST_UNWRAPPED = 2, 36, 32
EPISODES_COVER = "episodes, test images and training seeds", "episodes"
# A group's title, and a label with its rows by setting.
Line = tuple[str, str, dict[str, Row]]


def latex_text(board: Board) -> str:
    tables = [
        (metric, settings, lines)
        for metric in board.metrics
        for settings in _even_parts(board.listing.settings, MOST_SETTINGS)
        for lines in _even_parts(_lines(board, metric), MOST_LINES)
    ]
    name = re.sub(r"[^A-Za-z0-9]+", "-", board.listing.benchmark)
    texts = (
        "\n".join(_table(board, *table, key=f"tab:{name}" + f"-{number}" * (number > 1)))
        for number, table in enumerate(tables, 1)
    )
    return f"% {STAMP}\n% Needs \\usepackage{{booktabs}}.\n" + "\n\n".join(texts) + "\n"


def _lines(board: Board, metric: str) -> list[Line]:
    groups = board.across_settings(metric)
    lines = [(group.title, label, rows) for group, own in groups.items() for label, rows in own.items()]
    run = {label for _, label, _ in lines}
    return lines + [("No record", entry.label, {}) for entry in board.listing.entries if entry.label not in run]


def _table(board: Board, metric: str, settings: Sequence[str], lines: Sequence[Line], key: str) -> Iterator[str]:
    rows = [own[setting] for _, _, own in lines for setting in settings if setting in own]
    labels = r"p{0.42\linewidth}" if any(len(label) > LONGEST_UNWRAPPED for _, label, _ in lines) else "l"
    yield from (r"\begin{table}[tp]", r"\centering", r"\small")
    direction = ", where lower is better" * any(row.contest.estimates.lower_is_better for row in rows)
    legend = f"{_legend(rows, board.listing.covers)} {latex(board.listing.caveat)}".rstrip()
    yield rf"\caption{{{latex(board.listing.title)}: {latex(metric)} in percent{direction}. {legend}}}"
    yield from (rf"\label{{{key}}}", r"\smallskip", rf"\begin{{tabular}}{{{labels}{'r' * len(settings)}}}", r"\toprule")
    yield " & ".join(["Entry", *(rf"\multicolumn{{1}}{{c}}{{{latex(setting)}}}" for setting in settings)]) + r" \\"
    previous = None
    for title, label, own in lines:
        if title != previous:
            yield r"\midrule"
            if board.shows_groups:
                yield rf"\multicolumn{{{len(settings) + 1}}}{{l}}{{\emph{{{latex(title)}}}}} \\"
        previous = title
        name = latex(label + marks_of(own.values()))
        yield " & ".join([name, *(_cell(own.get(setting)) for setting in settings)]) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")


def _cell(row: Row | None) -> str:
    if row is None:
        return "not run"
    mean = latex(figure(row.mean))
    parts = [rf"\textbf{{{mean}}}" if row.rank == 1 else mean]
    parts += [rf"$\pm$ {figure(row.ci_total)}"] * (row.ci_total is not None)
    parts += [rf"{{\scriptsize ({figure(row.ci_usual)})}}"] * (row.ci_usual is not None)
    return " ".join(parts)


def _legend(rows: Sequence[Row], covers: tuple[str, str] | None) -> str:
    total, usual = (f"{covers[0]}, and training seeds", covers[1]) if covers else EPISODES_COVER
    sentences = [
        rf"$\pm$ is the total 95\% interval, over {latex(total)};",
        f"in brackets is the usual one, over {latex(usual)} alone.",
        "Bold entries are beaten by none of their group in paired tests.",
        *[r"$^\dagger$One training seed."] * any(row.has_one_seed for row in rows),
        *[r"$^\ddagger$The backbone has seen test classes."] * any(row.leak for row in rows),
        *[r"Rows without $\pm$ have no sound total, and no rank."] * any(row.ci_total is None for row in rows),
    ]
    short = (f"{latex(row.entry.label)}: {row.seeds_short}." for row in rows if row.seeds_short)
    return " ".join([*sentences, *dict.fromkeys(short)])


def _even_parts(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return [items[start : start + size] for start in range(0, len(items), size)]
