"""Counting how often the statistics were right over many redraws, and printing that as markdown."""

from collections.abc import Iterable, Sequence

import numpy as np

from fsbench.statistics import Entry, Estimates, compare, standings
from fsbench.statistics.estimates import USUAL_QUANTILE, Floats


def errors_of(means: Floats) -> Floats:
    """Of (redraws, figures). Every redraw is unbiased, so the mean of all the others gives the truth."""
    return np.abs(means - (means.sum(axis=0) - means) / (len(means) - 1))


def relative_width(means: Floats, half_widths: Floats) -> Floats:
    """The median interval, over the one that knows the true variance."""
    return np.median(half_widths, axis=0) / (USUAL_QUANTILE * means.std(axis=0, ddof=1))


def coverage(runs: Sequence[Estimates], entries: Sequence[Entry]) -> tuple[Floats, Floats]:
    """For the first entry's score and for its gap to the second: the coverage, and the relative width."""
    found = [(standings(run, entries)[0], compare(run, entries, 0, 1)) for run in runs]
    figures = np.array([[(each.mean, each.ci_total) for each in pair] for pair in found], dtype=float)
    means, widths = figures.transpose(2, 0, 1)
    return (errors_of(means) <= widths).mean(axis=0), relative_width(means, widths)


def ranked_apart(runs: Sequence[Estimates], entries: Sequence[Entry]) -> float:
    """How often any entry's rank is not 1."""
    return float(np.mean([any(standing.rank != 1 for standing in standings(run, entries)) for run in runs]))


def joined(values: Iterable[float], style: str) -> str:
    return " / ".join(format(value, style) for value in values)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
