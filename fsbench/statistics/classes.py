"""The variance of a score that all the test images make together: a jackknife over classes.

docs/statistics.md gives the formula, and the simulations behind the limit below.
"""

import numpy as np
from numpy.typing import ArrayLike

from fsbench.statistics.estimates import Covariance, Estimates, Floats

FEWEST_CLASSES = 8


def pseudo_values(score: float, without: Floats) -> Floats:
    """A value for each class, from the score `without` it. They have the mean `score`, and act as independent."""
    return score - (len(without) - 1) * (without - without.mean())


def estimate_classes(values: ArrayLike, sizes: ArrayLike, families: ArrayLike | None = None) -> Estimates:
    """Means and covariances of pseudo-values (rows, classes). `sizes` holds each class's number of images.

    Classes with equal values in `families` are rotations of each other, and count as one.
    """
    rows, counts = np.array(values, dtype=np.float64, ndmin=2), np.asarray(sizes, dtype=np.float64)
    if rows.shape[1] != len(counts):
        raise ValueError(f"There must be a value for each of the {len(counts)} classes.")
    if families is not None:
        by_family = np.argsort(families, kind="stable").reshape(len(np.unique(families)), -1)
        rows, counts = rows[:, by_family].mean(axis=2), counts[by_family].mean(axis=1)
    # A few large classes tell no more than a few classes.
    effective = counts.sum() ** 2 / (counts**2).sum()
    if round(effective) < FEWEST_CLASSES:
        reason = (
            f"An interval needs at least {FEWEST_CLASSES} classes of similar size, and these {len(counts)} count as "
            f"{effective:.0f}. Add classes, or even out their sizes."
        )
        return Estimates(rows.mean(axis=1), None, reason=reason)
    covariance = Covariance(np.atleast_2d(np.cov(rows)) / len(counts), effective - 1)
    return Estimates(rows.mean(axis=1), covariance, scored_images=counts.sum())
