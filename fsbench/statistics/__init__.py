"""Intervals, paired tests and ranks. NumPy and SciPy only.

A protocol turns its rows of scores into `Estimates`, as `estimate_episodes` does. `standings` and `compare` take it
from there, and know nothing of the protocol. Results are in the units of the scores, and higher is better.

    estimates = estimate_episodes(scores, sizes, protocol.draws(sizes))
    entries = [Entry(rows=[0]), Entry(rows=[1, 2, 3], networks=["a", "b", "c"], group="transductive")]
    board = standings(estimates, entries)
"""

from fsbench.statistics.classes import estimate_classes
from fsbench.statistics.episodes import estimate_episodes
from fsbench.statistics.estimates import Covariance, Entry, Estimates
from fsbench.statistics.ranks import Difference, Standing, compare, standings

__all__ = [
    "Covariance",
    "Difference",
    "Entry",
    "Estimates",
    "Standing",
    "compare",
    "estimate_classes",
    "estimate_episodes",
    "standings",
]
