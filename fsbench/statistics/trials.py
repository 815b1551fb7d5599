"""The variance of trials that draw their shots from one pool, and are all scored on the same test images.

docs/class-addition.md gives the formula, and the simulations behind it.
"""

import numpy as np
from numpy.typing import ArrayLike

from fsbench.episodes.sampler import Purpose, random_bits, stream
from fsbench.statistics.estimates import Covariance, Estimates, Floats

FEWEST_TRIALS = 10
MOST_OF_THE_POOL = 0.8
RESAMPLES = 1000


def estimate_trials(
    by_trial: Floats, by_image: Floats, sizes: ArrayLike, used: float, is_median: bool = False
) -> Estimates:
    """From the margins of each row's table of outcomes: `by_trial` is (rows, trials), and `by_image` (rows, images).

    `sizes` holds each class's number of test images, and `used` is the share of a class's pool that a trial draws.
    """
    trials, images = by_trial.shape[1], by_image.shape[1]
    centres = np.median(by_trial, axis=1) if is_median else by_trial.mean(axis=1)
    if trials < 2:
        usual = None
    else:
        spread = _of_medians(by_trial) if is_median else np.atleast_2d(np.cov(by_trial)) / trials
        usual = Covariance(spread, trials - 1)
    if usual is None or trials < FEWEST_TRIALS:
        return Estimates(centres, usual, reason=f"A total interval needs at least {FEWEST_TRIALS} trials. Run more.")
    if used > MOST_OF_THE_POOL + 1e-9:
        reason = (
            f"Each trial takes {used:.0%} of the images that shots are drawn from, so the trials can't show how much "
            f"the score depends on them. Use at most {MOST_OF_THE_POOL:.0%}: lower `shots`, or raise `shot_pool`."
        )
        return Estimates(centres, usual, reason=reason)

    # Hoeffding's bound on a U-statistic. It is exact where the shots' effects add up, and too wide otherwise.
    pool = np.atleast_2d(np.cov(by_trial)) * used / (1 - used)
    tests = _of_images(by_image, np.asarray(sizes))
    # The trials' spread enters twice, here and in `usual`, so the two share its degrees of freedom.
    share = pool.trace() / max((pool + tests).trace(), 1e-300)
    freedom = 1 / (2 * share**2 / (trials - 1) + (1 - share) ** 2 / max(images - 1, 1))
    return Estimates(centres, usual, images=Covariance(pool + tests, freedom), scored_images=images)


def _of_images(by_image: Floats, sizes: np.ndarray) -> Floats:
    """The covariance of the rows' means over fresh test images, as many in each class."""
    images = by_image.shape[1]
    sizes = sizes if sizes.min() > 1 else np.array([images])
    levels = np.add.reduceat(by_image, sizes.cumsum() - sizes, axis=1) / sizes
    residuals = by_image - levels.repeat(sizes, axis=1)
    scatter = (residuals * (sizes / np.maximum(sizes - 1, 1)).repeat(sizes)) @ residuals.T
    # Where few images decide a score, as with interference, the sample may lack them. One more allows for that.
    return (scatter + np.eye(len(by_image))) / images**2


def _of_medians(by_trial: Floats) -> Floats:
    """A bootstrap over the trials, with the same resamples on every machine."""
    trials = by_trial.shape[1]
    bits = random_bits(stream(0, np.arange(RESAMPLES), Purpose.IMAGES), trials).T
    picks = ((bits >> 32) * np.uint64(trials) >> 32).astype(np.intp)
    return np.atleast_2d(np.cov([np.median(row[picks], axis=1) for row in by_trial]))
