"""The variance that episodes get from reusing one pool of images: a jackknife over images, stratified by class.

docs/statistics.md gives the formula, and the simulations behind the limits below.
"""

from collections.abc import Iterable
from math import ceil

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fsbench.episodes.sampler import Draw
from fsbench.errors import FsbenchError
from fsbench.statistics.estimates import Covariance, Estimates, Floats
from fsbench.statistics.usage import Usage

FEWEST_EPISODES = 10
# The jackknife compares episodes with and without an image. A class is crowded if they take more of it than this.
MOST_OF_A_CLASS = 0.8
# The other classes stand in for crowded ones, as long as those bear no more than this share of the variance.
MOST_CROWDED = 0.1


def estimate_episodes(
    scores: ArrayLike, sizes: ArrayLike, draws: Iterable[Draw], families: ArrayLike | None = None
) -> Estimates:
    """Means and covariances of `scores` (rows, episodes), whose column e is the episode numbered e in `draws`.

    `sizes` holds each class's number of images. `draws` is read once, in any order and any batch shapes. Classes with
    equal values in `families` are rotations of each other: their i-th images are one drawing.
    """
    residuals = np.array(scores, dtype=np.float64, ndmin=2)
    if not np.isfinite(residuals).all():
        raise FsbenchError("Some episode scores are not finite. Check the method and the metric, then run them again.")
    episodes = residuals.shape[1]
    means = residuals.mean(axis=1)
    residuals -= means[:, None]
    pairs = episodes * (episodes - 1)
    usual = Covariance(residuals @ residuals.T / pairs, episodes - 1) if pairs else None
    if episodes < FEWEST_EPISODES:
        return Estimates(means, usual, reason=f"A total interval needs at least {FEWEST_EPISODES} episodes. Run more.")

    usage = Usage(residuals, np.asarray(sizes, np.int64), draws, None if families is None else np.asarray(families))
    # Averaged over images, not episodes: where counts vary, an image is more often met in an episode that takes many.
    taken = usage.taken_squared / np.maximum(usage.taken, 1)
    # Each class's share of the variance, if every use of an image matters alike.
    shares = usage.taken**2 / usage.sizes
    shares /= shares.sum()
    crowded = _crowded(taken, usage)
    if shares[crowded].sum() > MOST_CROWDED:
        return Estimates(means, usual, reason=_crowding_reason(taken, shares, usage))

    sizes_kept, shares_kept = usage.sizes[~crowded], shares[~crowded]
    weights = np.zeros(len(usage.sizes))
    weights[~crowded] = sizes_kept * (sizes_kept - 1) / (sizes_kept - taken[~crowded]) ** 2 / shares_kept.sum()
    freedom = shares_kept.sum() ** 2 / (shares_kept**2 / np.maximum(sizes_kept - 1, 1)).sum()
    return Estimates(
        means,
        usual,
        images=Covariance((_spread(usage, weights) - _self_spread(usage, weights, residuals)) / pairs, freedom),
        uncertainty=_uncertainty(usage, weights) / episodes,
        scored_images=int(usage.queried.sum()),
    )


def _spread(usage: Usage, weights: Floats) -> Floats:
    """The weighted scatter of the images' totals about their class's mean. Overwrites the totals, to save memory."""
    scale = np.sqrt(weights).repeat(usage.sizes)
    for totals in usage.totals:
        totals -= (np.add.reduceat(totals, usage.starts) / usage.sizes).repeat(usage.sizes)
        totals *= scale
    return usage.totals @ usage.totals.T


def _self_spread(usage: Usage, weights: Floats, residuals: Floats) -> Floats:
    """The part of the spread that comes from each episode's overlap with itself, which is Monte Carlo noise."""
    overlaps = np.zeros(residuals.shape[1])
    for numbers, families, amounts in usage.self_overlaps:
        overlaps[numbers] = (weights[families] * amounts).sum(axis=1)
    return (residuals * overlaps) @ residuals.T


def _uncertainty(usage: Usage, weights: Floats) -> float:
    """The standard deviation of the corrected spread, if the residuals were independent with variance 1."""
    overlaps = usage.taken - usage.taken_squared / usage.sizes
    with_others = 1 - 1 / np.maximum(usage.visits, 1)
    return float(np.sqrt(2 * ((weights * overlaps) ** 2 * with_others / np.maximum(usage.sizes - 1, 1)).sum()))


def _crowded(taken: Floats, usage: Usage) -> NDArray[np.bool_]:
    return taken > MOST_OF_A_CLASS * usage.sizes + 1e-9


def _crowding_reason(taken: Floats, shares: Floats, usage: Usage) -> str:
    worst = np.argmax(taken / usage.sizes)
    cause = (
        f"Episodes use {taken[worst]:.0f} of the {usage.sizes[worst]} images in a class, "
        "so they can't show how much the score depends on those images."
    )
    larger = f"classes of at least {ceil(taken[_crowded(taken, usage)].max() / MOST_OF_A_CLASS - 1e-9)} images"
    shots = usage.shots / np.maximum(usage.visits, 1)
    queries_now = (usage.taken.sum() - usage.shots.sum()) / usage.visits.sum()
    for queries in range(ceil(queries_now) - 1, 0, -1):
        if shares[_crowded(shots + (taken - shots) * queries / queries_now, usage)].sum() <= MOST_CROWDED:
            return f"{cause} Use at most {queries} {'query' if queries == 1 else 'queries'} a class, or {larger}."
    return f"{cause} Use fewer shots and queries, or {larger}."
