"""Drawing episodes whose classes differ in their numbers of shots or queries."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fsbench.episodes.sampler import Bits, Draw, Integers, Purpose, choose, random_bits, shuffled, stream

Floats = NDArray[np.float64]


def uniform(bits: Bits) -> Floats:
    """Random bits as numbers in (0, 1)."""
    return ((bits >> 12).astype(np.int64) + 0.5) / 2**52


def draw_classes(class_count: int, numbers: Integers, ways: int, seed: int) -> Integers:
    """The classes that even episodes with these numbers have too: (episodes, ways)."""
    return choose(stream(seed, numbers, Purpose.CLASSES), class_count, ways).T.astype(np.int64, order="C")


def draw_images(
    sizes: Integers, numbers: Integers, classes: Integers, shots: Integers, queries: Integers, skip: Integers, seed: int
) -> Iterator[Draw]:
    """Fill episodes with images. Neighbours of one shape share a Draw. The counts are all (episodes, ways).

    Each class's images come in a random order. The support starts after `skip` of them, and the queries are the first
    of the others.
    """
    count, ways = classes.shape
    streams = random_bits(stream(seed, numbers, Purpose.IMAGES), ways).T
    wanted = np.maximum(queries, skip) + shots
    images, starts = _choose_images(sizes, classes.ravel(), streams.ravel(), wanted.ravel())
    starts = starts.reshape(count, ways)
    before = np.minimum(queries, skip)
    support = images[ranges(starts + skip, shots)]
    query = images[ranges(np.dstack([starts, starts + skip + shots]), np.dstack([before, queries - before]))]
    return batches(numbers, classes, support, shots, query, queries, seed)


def batches(
    numbers: Integers,
    classes: Integers,
    support: Integers,
    shots: Integers,
    query: Integers,
    queries: Integers,
    seed: int,
) -> Iterator[Draw]:
    """Cut flat lists of images, which run episode by episode and class by class, into Draws with shuffled queries."""
    labels = np.tile(np.arange(classes.shape[1]), len(numbers))
    support_labels, query_labels = labels.repeat(shots.ravel()), labels.repeat(queries.ravel())
    lengths = np.column_stack([shots.sum(1), queries.sum(1)])
    offsets = np.vstack([[0, 0], lengths.cumsum(0)])
    changes = np.flatnonzero(np.diff(lengths, axis=0).any(1)) + 1
    streams = stream(seed, numbers, Purpose.QUERY_ORDER)
    for start, stop in pairwise([0, *changes, len(numbers)]):
        supports = slice(offsets[start, 0], offsets[stop, 0])
        order = shuffled(streams[start:stop], lengths[start, 1]) + offsets[start:stop, 1:]
        yield Draw(
            numbers=numbers[start:stop],
            classes=classes[start:stop],
            support=support[supports].reshape(stop - start, -1),
            support_labels=support_labels[supports].reshape(stop - start, -1),
            queries=query[order],
            query_labels=query_labels[order],
        )


def by_shape(shots: Integers, queries: Integers, images_per_part: int) -> list[Integers]:
    """The episodes' positions with equal shapes side by side, in parts of about `images_per_part` images."""
    lengths = shots.sum(1), queries.sum(1)
    order = np.lexsort(lengths)
    parts = np.cumsum(np.add(*lengths)[order]) // images_per_part
    return np.split(order, np.flatnonzero(np.diff(parts)) + 1)


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """`range(start, start + length)` for each pair, joined."""
    starts, lengths = starts.ravel(), lengths.ravel()
    ends = np.cumsum(lengths)
    return (starts - (ends - lengths)).repeat(lengths) + np.arange(ends[-1])


def _choose_images(sizes: Integers, classes: Integers, streams: Bits, counts: Integers) -> tuple[Integers, Integers]:
    """At least `counts` distinct images of each of `classes`, in one flat list, and where each one's start in it."""
    firsts = np.cumsum(sizes) - sizes
    starts, parts, filled = np.empty(len(classes), np.int64), [], 0
    # `choose` takes time with the square of the count, so similar counts go together. Its first picks don't depend on
    # how many follow, so nor does an episode on its company.
    bands = np.sqrt(counts).astype(np.int64)
    for band in np.flatnonzero(np.bincount(bands)):
        members = np.flatnonzero(bands == band)
        longest = counts[members].max()
        picks = choose(streams[members], sizes[classes[members]], longest)
        parts.append((picks + firsts[classes[members]]).T.ravel())
        starts[members] = filled + longest * np.arange(len(members))
        filled += picks.size
    return np.concatenate(parts), starts
