"""Ways to divide vectors into sets. Each gives a set's number for each vector."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]
Numbers = NDArray[np.intp]


def bisected(vectors: Vectors, parts: int) -> Numbers:
    """Halves along the first principal component, each halved again along its own. `parts` is a power of two."""
    numbers = np.zeros(len(vectors), np.intp)
    if parts > 1:
        # By rank and not by the median's value, which ties would leave unbalanced.
        halves = np.array_split(np.argsort(_principal_scores(vectors), kind="stable"), 2)
        for side, half in enumerate(map(np.sort, halves)):
            numbers[half] = side * parts // 2 + bisected(vectors[half], parts // 2)
    return numbers


def _principal_scores(vectors: Vectors) -> Vectors:
    """Where each vector lies along the first principal component, up to a scale."""
    from scipy.linalg import eigh

    centred = vectors - vectors.mean(0)
    is_wide = centred.shape[0] <= centred.shape[1]
    products = (centred @ centred.T if is_wide else centred.T @ centred).astype(np.float64)
    top = eigh(products, subset_by_index=[len(products) - 1] * 2, driver="evx", check_finite=False)[1][:, 0]
    # Projected anew, so that equal vectors tie exactly.
    scores = np.einsum("nd,d->n", centred, (top @ centred if is_wide else top).astype(centred.dtype))
    # The sign is arbitrary, and would decide which half gets an odd vector.
    return scores * np.sign(scores[np.abs(scores).argmax()])


def paired(vectors: Vectors, size: int) -> Numbers:
    """Greedy pairs by cosine, then pairs of the pairs' means, up to sets of `size`, which is a power of two."""
    if size == 1:
        return np.arange(len(vectors))
    pairs = _greedy_pairs(vectors)
    numbers = np.empty(len(vectors), np.intp)
    numbers[pairs] = paired(vectors[pairs].mean(1), size // 2)[:, None]
    return numbers


def _greedy_pairs(vectors: Vectors) -> Numbers:
    """The pairs that come of always joining the closest two that are left, in quadratic time.

    Two vectors that are each other's nearest are such a pair, and following nearest neighbours leads to two.
    """
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    cosines = directions @ directions.T
    cosines = np.maximum(cosines, cosines.T)  # Rounding mustn't lead a chain in a circle.
    np.fill_diagonal(cosines, -np.inf)
    is_free, chain, pairs = np.ones(len(vectors), bool), list[int](), []
    while is_free.any():
        chain = chain or [int(is_free.argmax())]
        nearest = int(np.where(is_free, cosines[chain[-1]], -np.inf).argmax())
        if chain[-2:-1] == [nearest]:
            pairs.append(pair := sorted([chain.pop(), chain.pop()]))
            is_free[pair] = False
        else:
            chain.append(nearest)
    return np.array(sorted(pairs))


def clustered(vectors: Vectors, count: int, iterations: int, random: np.random.RandomState) -> Numbers:
    """K-means, started from some of the vectors. The sets are uneven, and fewer than `count` if vectors repeat."""
    # Not fsbench.k_means, which is for a device and draws from torch's global generator. A design must follow from
    # `random` alone, and this one refills a cluster that empties, which would otherwise be a class lost.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, init="random", n_init=1, max_iter=iterations, random_state=random).fit_predict(vectors)


def dealt(length: int, count: int, random: np.random.RandomState) -> Numbers:
    """Sets at random, as even as they can be."""
    return random.permutation(length) % count
