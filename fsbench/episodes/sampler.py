"""Drawing episodes, with NumPy alone.

Every random number is a hash of (seed, episode number, purpose, slot), so an episode doesn't depend on which others
are drawn with it, nor on any NumPy generator's stream. Images are numbered class after class.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Raise this whenever the same arguments would give other episodes.
SAMPLER_VERSION = 1

Integers = NDArray[np.integer[Any]]
Bits = NDArray[np.uint64]


class Purpose(IntEnum):
    """Independent streams within one episode."""

    CLASSES = 0
    IMAGES = 1
    QUERY_ORDER = 2
    METHOD = 3
    TRAINING = 4
    WAYS = 5
    SHARES = 6


@dataclass(frozen=True)
class Draw:
    """Episodes of one shape, as image numbers. A label is a position in the episode's `classes`."""

    numbers: Integers  # (episodes,): which episodes of the benchmark these are
    classes: Integers  # (episodes, ways)
    support: Integers  # (episodes, support), in label order
    support_labels: Integers  # (episodes, support)
    queries: Integers  # (episodes, queries), shuffled
    query_labels: Integers  # (episodes, queries)


def draw_episodes(sizes: Integers, numbers: Integers, *, ways: int, shots: int, queries: int, seed: int) -> Draw:
    """Draw the episodes with these `numbers` from classes that hold `sizes` images.

    Queries are drawn before the support, so settings that differ only in `shots` share their queries, and the smaller
    support is the start of the larger.
    """
    count = len(numbers)
    classes = choose(stream(seed, numbers, Purpose.CLASSES), len(sizes), ways).T
    class_streams = random_bits(stream(seed, numbers, Purpose.IMAGES), ways).T
    images = choose(class_streams, sizes[classes], queries + shots) + (np.cumsum(sizes) - sizes)[classes]
    images = images.transpose(1, 2, 0)  # (episodes, ways, queries + shots)

    order = shuffled(stream(seed, numbers, Purpose.QUERY_ORDER), ways * queries)
    return Draw(
        numbers=numbers,
        classes=classes.astype(np.int64, order="C"),
        support=np.ascontiguousarray(images[..., queries:]).reshape(count, -1),
        support_labels=np.tile(np.arange(ways).repeat(shots), (count, 1)),
        queries=np.take_along_axis(images[..., :queries].reshape(count, -1), order, axis=1),
        query_labels=order // queries,
    )


def stream(seed: int, numbers: Integers, purpose: int) -> Bits:
    """One stream key for each episode number."""
    root = random_bits(mix(np.array([seed], dtype=np.uint64)), purpose + 1)[-1]
    return mix(root ^ mix(numbers.astype(np.uint64)))


def random_bits(streams: Bits, count: int) -> Bits:
    """The first `count` outputs of SplitMix64 from each stream key, on a new first axis."""
    steps = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return mix(np.add.outer(steps, streams))


def mix(bits: Bits) -> Bits:
    """SplitMix64's output function (Steele, Lea and Flood 2014), in place."""
    bits ^= bits >> 30
    bits *= 0xBF58476D1CE4E5B9
    bits ^= bits >> 27
    bits *= 0x94D049BB133111EB
    bits ^= bits >> 31
    return bits


def choose(streams: Bits, population: int | Integers, count: int) -> Integers:
    """For each stream, `count` distinct numbers below `population` in random order, on a new first axis."""
    taken = np.arange(count).reshape(-1, *[1] * streams.ndim)
    remaining = (population - taken).astype(np.uint64)
    # The narrowest type, since the loop below is most of a draw's time.
    picks = ((random_bits(streams, count) >> 32) * remaining >> 32).astype(np.min_scalar_type(np.max(population)))
    # Each pick counts among the numbers not yet taken (a Lehmer code). Decode it by stepping over the earlier ones.
    for slot in reversed(range(count - 1)):
        later = picks[slot + 1 :]
        later += later >= picks[slot]
    return picks.astype(np.int32)


def shuffled(streams: Bits, count: int) -> Integers:
    """For each stream, a permutation of range(count), on a new last axis."""
    # With the position in the low bits no two keys tie, and a plain sort is an argsort.
    keys = np.ascontiguousarray(random_bits(streams, count).T) << 24 | np.arange(count, dtype=np.uint64)
    keys.sort()
    return (keys & (1 << 24) - 1).astype(np.int64)
