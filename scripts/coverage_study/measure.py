"""Redraw a design's images, episodes and networks many times, and count how often the statistics are right."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from designs import Design
from population import Features, Population, accuracies, blur, embed
from tally import errors_of, ranked_apart, relative_width

from fsbench.statistics import Entry, Estimates, compare, estimate_episodes, standings
from fsbench.statistics.estimates import USUAL_QUANTILE, Floats

EQUAL_ENTRIES = 10
# The true gap at which power is measured, in standard errors.
GAP = 5

Views = Callable[[Features, np.random.Generator], list[Features]]


@dataclass(frozen=True)
class Coverage:
    """Shares of redraws. Each array holds the inductive score, the transductive score and their difference."""

    episodes: int
    usual: Floats
    unfloored: Floats  # the total interval, had it no floor
    total: Floats
    width: Floats  # the median total interval, over the one that knows the true variance
    power: float  # the two methods get different ranks, once their true gap is moved to `GAP`


@dataclass(frozen=True)
class Ties:
    """Shares of redraws, on a board of equally good entries."""

    episodes: int
    ranked_apart: float  # any entry's rank is not 1
    power: float  # the first entry outranks the second, once it is made better by `GAP`


def measure_coverage(design: Design, redraws: int, seed: int) -> Iterator[Coverage]:
    """One result for each of the design's episode counts. Both methods run on the same networks."""

    def views(pool: Features, rng: np.random.Generator) -> list[Features]:
        return [embed(pool, rng) for _ in range(design.seeds)] or [pool]

    entries = [Entry(range(method, 2 * max(design.seeds, 1), 2), range(design.seeds)) for method in (0, 1)]
    for episodes, runs in _redraw(design, redraws, seed, views, transductive=True):
        means, usual, total = np.array([_intervals(run, entries) for run in runs], dtype=float).transpose(1, 0, 2)
        power = _power(runs, entries, shift=GAP * means[:, 2].std(ddof=1) - means[:, 2].mean())
        unfloored = np.array([_intervals(replace(run, uncertainty=0), entries)[-1] for run in runs], dtype=float)
        # A total that was withheld is NaN here, and counts as a miss.
        by_usual, by_unfloored, by_total = (errors_of(means) <= np.array([usual, unfloored, total])).mean(axis=1)
        yield Coverage(episodes, by_usual, by_unfloored, by_total, relative_width(means, total), power)


def measure_ties(design: Design, redraws: int, seed: int) -> Iterator[Ties]:
    """One result for each of the design's episode counts. The entries are equally good by symmetry."""
    seeds = max(design.seeds, 1)

    def views(pool: Features, rng: np.random.Generator) -> list[Features]:
        if design.shared_networks:
            networks = [embed(pool, rng) for _ in range(seeds)]
            return [embed(network, rng, distortion=0.03) for _ in range(EQUAL_ENTRIES) for network in networks]
        return [embed(pool, rng) if design.seeds else blur(pool, rng) for _ in range(EQUAL_ENTRIES * seeds)]

    rows = np.arange(EQUAL_ENTRIES * seeds).reshape(EQUAL_ENTRIES, seeds).tolist()
    entries = [Entry(own, range(seeds) if design.shared_networks else own[: design.seeds]) for own in rows]
    for episodes, runs in _redraw(design, redraws, seed, views, transductive=False):
        spread = float(np.std([compare(run, entries, 0, 1).mean for run in runs], ddof=1))
        yield Ties(episodes, ranked_apart(runs, entries), _power(runs, entries, shift=GAP * spread))


def _redraw(
    design: Design, redraws: int, seed: int, views: Views, transductive: bool
) -> Iterator[tuple[int, list[Estimates]]]:
    """For each episode count, the estimates of every redraw. Rows go view after view, and method after method."""
    population = Population(design.sizes, rotated=design.kind == "rotated")
    rng = np.random.default_rng([seed, *design.name.encode()])
    runs: list[list[Estimates]] = [[] for _ in design.episodes]
    for _ in range(redraws):
        pools = views(population.pool(rng), rng)
        scores = np.empty((len(pools) * (1 + transductive), design.episodes[-1]))
        drawn = []
        for episodes, added, found in zip(design.episodes, design.draws(rng), runs, strict=True):
            for draw in added:
                scores[:, draw.numbers] = [row for pool in pools for row in accuracies(pool, draw, transductive)]
            drawn += added
            found.append(estimate_episodes(scores[:, :episodes], design.sizes, drawn, design.families))
    return zip(design.episodes, runs, strict=True)


def _intervals(run: Estimates, entries: Sequence[Entry]) -> list[list[float | None]]:
    """The means, usual half-widths and total half-widths of two entries and their difference."""
    first, second = standings(run, entries)
    difference = compare(run, entries, 0, 1)
    assert run.usual is not None
    contrast = np.resize([1, -1], len(run.means)) / len(entries[0].rows)
    usual = USUAL_QUANTILE * np.sqrt(contrast @ run.usual.matrix @ contrast)
    return [
        [first.mean, second.mean, difference.mean],
        [first.ci_usual, second.ci_usual, usual],
        [first.ci_total, second.ci_total, difference.ci_total],
    ]


def _power(runs: Sequence[Estimates], entries: Sequence[Entry], shift: float) -> float:
    """How often the first entry outranks the second, with `shift` added to all its scores."""
    lift = shift * np.isin(np.arange(len(runs[0].means)), entries[0].rows)
    boards = (standings(replace(run, means=run.means + lift), entries) for run in runs)
    return float(np.mean([(first.rank or 0) < (second.rank or 0) for first, second, *_ in boards]))
