"""Intervals, paired tests and ranks for a board's entries, from any protocol's estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsbench.statistics.estimates import USUAL_QUANTILE, Entry, Estimates, Floats
from fsbench.statistics.seeds import own_seed_variance, pooled_seed_variances
from fsbench.statistics.student import ALPHA, Variance, holm, welch_sum

# A total variance far below its own standard error is luck, not precision, so it is raised to this many of them.
# Much of the images' effect cancels in a difference, where the full floor would cost power for little coverage.
SCORE_FLOOR = 1.0
DIFFERENCE_FLOOR = 0.7


@dataclass(frozen=True)
class Difference:
    """One entry minus another. The 95% half-width and the p-value are None where no sound total exists."""

    mean: float
    ci_total: float | None
    p_value: float | None

    @property
    def significant(self) -> bool:
        """Whether the two differ, taken as one planned comparison."""
        return self.p_value is not None and self.p_value <= ALPHA


@dataclass(frozen=True)
class Standing:
    """An entry's figures on a board. Intervals are 95% half-widths; `Estimates.reason` explains any None."""

    mean: float
    ci_usual: float | None
    ci_total: float | None
    rank: int | None
    leader: int  # which entry has the best mean in this one's group
    gap: Difference  # this entry minus the leader, with no correction


def standings(estimates: Estimates, entries: Sequence[Entry]) -> list[Standing]:
    """Each entry's standing in its group, in the order given. Seed variance is pooled over all of `entries`."""
    if not entries:
        return []
    board = _Board(estimates, entries)
    usual, total = board.usual_half_widths(), board.total_half_widths()
    found = {}
    for group in {entry.group for entry in entries}:
        members = [index for index, entry in enumerate(entries) if entry.group == group]
        leader = members[np.argmax(board.direction * board.means[members])]
        for index, rank in zip(members, board.ranks(members), strict=True):
            gap = board.difference(index, leader)
            found[index] = Standing(float(board.means[index]), usual[index], total[index], rank, leader, gap)
    return [found[index] for index in range(len(entries))]


def compare(estimates: Estimates, entries: Sequence[Entry], first: int, second: int) -> Difference:
    """`entries[first]` minus `entries[second]`, uncorrected. Seed variance is pooled over all `entries`."""
    return _Board(estimates, entries).difference(first, second)


class _Board:
    """Entries' means over their seeds, and the paired test of every two."""

    def __init__(self, estimates: Estimates, entries: Sequence[Entry]) -> None:
        self.estimates, self.entries = estimates, entries
        self.direction = -1 if estimates.lower_is_better else 1
        self.averaging = np.zeros((len(entries), len(estimates.means)))
        for weights, entry in zip(self.averaging, entries, strict=True):
            weights[list(entry.rows)] = 1 / len(entry.rows)
        self.means = self.averaging @ estimates.means
        self.gaps = np.subtract.outer(self.means, self.means)
        # Rounding must not part two entries with the same scores, whose difference has no variance to hide it.
        self.gaps[np.abs(self.gaps) <= 1e-12 * np.abs(self.means).max()] = 0
        self.sound = estimates.reason is None and estimates.usual is not None
        if self.sound:
            sampling = self._sampling(_of_differences, DIFFERENCE_FLOOR)
            self.gap_variance = welch_sum([*sampling, *pooled_seed_variances(estimates.means, entries)])
            self.gap_variance_error = estimates.uncertainty * sampling[0].value

    def usual_half_widths(self) -> Sequence[float | None]:
        if self.estimates.usual is None:
            return [None] * len(self.entries)
        return (USUAL_QUANTILE * np.sqrt(self._sampling(np.diag, SCORE_FLOOR)[0].value)).tolist()

    def total_half_widths(self) -> Sequence[float | None]:
        if not self.sound:
            return [None] * len(self.entries)
        seeds = own_seed_variance(self.estimates.means, self.entries)
        variance = welch_sum([*self._sampling(np.diag, SCORE_FLOOR), seeds])
        # The rule of three: no miss among n images still allows a miss rate of 3/n, so 100% isn't known exactly.
        successes = np.abs(1 - self.means if self.estimates.lower_is_better else self.means)
        return np.maximum(variance.half_width(), 3 * successes / self.estimates.scored_images).tolist()

    def difference(self, first: int, second: int) -> Difference:
        pair = first, second
        if not self.sound:
            return Difference(float(self.gaps[pair]), None, None)
        gap, variance = self.gaps[pair], self.gap_variance.at(pair)
        return Difference(float(gap), float(variance.half_width()), float(variance.p_value(gap)))

    def ranks(self, members: Sequence[int]) -> Sequence[int | None]:
        """One plus the number of members that beat each, under Holm's correction over all their pairs."""
        if not self.sound:
            return [None] * len(members)
        first, second = np.array(members)[np.array(np.triu_indices(len(members), k=1))]
        pairs = first, second
        variance = self.gap_variance.at(pairs).guarded(self.gap_variance_error[pairs], tests=len(first))
        apart = np.zeros(self.gaps.shape, dtype=bool)
        apart[pairs] = holm(variance.p_value(self.gaps[pairs]))
        beaten_by = (apart | apart.T) & (self.direction * self.gaps < 0)
        return (1 + beaten_by[members].sum(axis=1)).tolist()

    def _sampling(self, select: Callable[[Floats], Floats], floor: float) -> list[Variance]:
        """The usual variance and that of the images, as `select` reads them from the entries' covariance."""
        usual, *images = (
            Variance(np.maximum(select(self.averaging @ source.matrix @ self.averaging.T), 0), source.freedom)
            for source in (self.estimates.usual, self.estimates.images)
            if source is not None
        )
        least = (floor * self.estimates.uncertainty - 1) * usual.value
        return [usual, *(Variance(np.maximum(part.value, least), part.freedom) for part in images)]


def _of_differences(covariance: Floats) -> Floats:
    return np.add.outer(covariance.diagonal(), covariance.diagonal()) - (covariance + covariance.T)
