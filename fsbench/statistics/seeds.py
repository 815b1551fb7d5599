"""The noise of training: in one entry's mean over its seeds, and in the difference between two entries."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from fsbench.statistics.estimates import Entry, Floats
from fsbench.statistics.student import Variance

# An entry's mean score under each network that was trained for it.
Runs = dict[Hashable, float]


def own_seed_variance(means: Floats, entries: Sequence[Entry]) -> Variance:
    """The variance of each entry's mean, from its own seeds alone. Zero with one seed."""
    seeds = np.array([len(entry.rows) for entry in entries])
    spreads = np.array([means[list(entry.rows)].var(ddof=1) if len(entry.rows) > 1 else 0.0 for entry in entries])
    return Variance(spreads / seeds, np.maximum(seeds - 1.0, 1))


def pooled_seed_variances(means: Floats, entries: Sequence[Entry]) -> list[Variance]:
    """The parts of the variance of each difference (entries, entries), pooled over the trained entries.

    A network that only one of two entries uses brings the whole variance between seeds. One that both use brings only
    the part that doesn't move them together. The list is empty if no entry has several seeds.
    """
    runs = [_runs(means, entry) for entry in entries]
    cohorts = _cohorts(runs)
    if not cohorts:
        return []
    networks = list(dict.fromkeys(network for entry in runs for network in entry))
    uses = np.array([[network in entry for network in networks] for entry in runs], dtype=np.float64)
    seeds = uses.sum(axis=1)
    weights = uses / np.maximum(seeds, 1)[:, None]
    overlap = weights @ weights.T
    shared = 2 * overlap
    apart = np.maximum(np.add.outer(overlap.diagonal(), overlap.diagonal()) - shared, 0)
    # Two entries on one and the same network are compared on that network.
    shared[np.outer(seeds == 1, seeds == 1)] = 0

    whole, whole_freedom = _between_seeds(cohorts)
    if all(len(members) == 1 for members, _ in cohorts):
        return [Variance(whole * (apart + shared), whole_freedom)]
    unshared, unshared_freedom = _within_networks(cohorts, len(entries))
    return [Variance(whole * apart, whole_freedom), Variance(unshared * shared, unshared_freedom)]


def _runs(means: Floats, entry: Entry) -> Runs:
    scores = means[list(entry.rows)].tolist()
    if len(set(entry.networks) - {None}) == len(scores):
        return dict(zip(entry.networks, scores, strict=True))
    # Seeds that change the score are training noise even where the networks aren't told apart.
    return {object(): score for score in scores} if len(set(scores)) > 1 else {}


def _cohorts(runs: Sequence[Runs]) -> list[tuple[list[int], Floats]]:
    """Entries that have the same several networks, with their scores about their means: (members, networks)."""
    members_by_networks = defaultdict(list)
    for index, entry in enumerate(runs):
        if len(entry) > 1:
            members_by_networks[frozenset(entry)].append(index)
    cohorts = []
    for members in members_by_networks.values():
        scores = np.array([[runs[member][network] for network in runs[members[0]]] for member in members])
        cohorts.append((members, scores - scores.mean(axis=1, keepdims=True)))
    return cohorts


def _between_seeds(cohorts: Sequence[tuple[list[int], Floats]]) -> tuple[float, int]:
    """The variance of a score between seeds. A cohort counts once: more methods on a network are no more training."""
    freedom = sum(scores.shape[1] - 1 for _, scores in cohorts)
    return sum(float((scores**2).sum()) / len(scores) for _, scores in cohorts) / freedom, freedom


def _within_networks(cohorts: Sequence[tuple[list[int], Floats]], entries: int) -> tuple[Floats, int]:
    """For each pair, the variance between seeds that is left once each network's own effect is taken out."""
    freedom = sum((len(scores) - 1) * (scores.shape[1] - 1) for _, scores in cohorts)
    pooled = sum(float(((scores - scores.mean(axis=0)) ** 2).sum()) for _, scores in cohorts) / freedom
    variances = np.full((entries, entries), pooled)
    for members, scores in cohorts:
        # A grid of near copies pulls the pool towards zero, so no pair gets less than it shows itself.
        own = (scores[:, None] - scores).var(axis=2, ddof=1) / 2
        variances[np.ix_(members, members)] = np.maximum(pooled, own)
    return variances, freedom
