"""Uneven queries: the classes' shares of an episode's queries come from a symmetric Dirichlet distribution.

Veilleux, Boudiaf, Piantanida and Ben Ayed, "Realistic Evaluation of Transductive Few-Shot Learning", 2021.
"""

from collections.abc import Sequence

import numpy as np

from fsbench.episodes.ragged import Floats, draw_classes, draw_images, uniform
from fsbench.episodes.sampler import Bits, Draw, Integers, Purpose, random_bits, stream
from fsbench.errors import FsbenchError

# Where fewer draws than this fit, those that are kept no longer look like the distribution that the title names.
LEAST_THAT_FIT = 0.1
TRIAL_DRAWS = 500
MAX_ATTEMPTS = 2000


def draw_uneven(
    sizes: Integers, numbers: Integers, *, ways: int, shots: int, queries: int, alpha: float, seed: int
) -> Draw:
    """Episodes with `ways` x `queries` queries in all. They have the classes and support of the even ones."""
    classes = draw_classes(len(sizes), numbers, ways, seed)
    counts = _counts_that_fit(stream(seed, numbers, Purpose.SHARES), sizes[classes] - shots, queries, alpha)
    each_class = np.ones_like(classes)
    (draw,) = draw_images(sizes, numbers, classes, shots * each_class, counts, queries * each_class, seed)
    return draw


def fits_often_enough(sizes: Sequence[int], ways: int, shots: int, queries: int, alpha: float) -> bool:
    """Whether even an episode of the smallest classes can hold a fair part of the draws."""
    room = np.sort(sizes)[:ways] - shots
    if room[0] >= ways * queries:
        return True
    counts = query_counts(stream(0, np.arange(TRIAL_DRAWS), Purpose.SHARES), ways, queries, alpha)
    return bool((counts <= room).all(1).mean() >= LEAST_THAT_FIT)


def query_counts(streams: Bits, ways: int, queries: int, alpha: float) -> Integers:
    """For each stream, Dirichlet shares of `ways` x `queries`, rounded by largest remainder: (streams, ways)."""
    exact = dirichlet(streams, ways, alpha) * (ways * queries)
    counts = exact.astype(np.int64)
    ranks = np.argsort(counts - exact, axis=1, kind="stable").argsort(axis=1)
    return counts + (ranks < ways * queries - counts.sum(1, keepdims=True))


def dirichlet(streams: Bits, ways: int, alpha: float) -> Floats:
    """For each stream, shares that sum to 1: (streams, ways)."""
    logs = _log_gamma_variates(random_bits(streams, ways).T.ravel(), alpha).reshape(-1, ways)
    weights = np.exp(logs - logs.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def _counts_that_fit(streams: Bits, room: Integers, queries: int, alpha: float) -> Integers:
    """Draw all of an episode's counts again, until none is over its class's `room`."""
    counts, waiting = np.empty_like(room), np.arange(len(room))
    for _ in range(MAX_ATTEMPTS):
        attempt, streams = random_bits(streams, 2)
        counts[waiting] = query_counts(attempt, room.shape[1], queries, alpha)
        too_many = (counts[waiting] > room[waiting]).any(1)
        waiting, streams = waiting[too_many], streams[too_many]
        if not len(waiting):
            return counts
    raise FsbenchError("the classes are too small for uneven queries. Lower `queries`, or add images.")


def _log_gamma_variates(streams: Bits, alpha: float) -> Floats:
    """The logarithm of a Gamma(alpha) variate from each stream, up to a constant, by Marsaglia and Tsang's method.

    Gamma(alpha) is Gamma(alpha + 1) times U^(1 / alpha), which serves any alpha, and in logarithms can't underflow.
    """
    scale = alpha + 2 / 3
    logs, waiting = np.empty(len(streams)), np.arange(len(streams))
    while len(waiting):
        bits = random_bits(streams, 5)
        radius, angle, threshold, shrink = uniform(bits[:4])
        normal = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
        root = np.maximum(1 + normal / np.sqrt(9 * scale), 1e-100)
        log_cube = 3 * np.log(root)
        logs[waiting] = log_cube + np.log(shrink) / alpha
        rejected = np.log(threshold) >= normal * normal / 2 + scale * (1 - root * root * root + log_cube)
        waiting, streams = waiting[rejected], bits[4, rejected]
    return logs
