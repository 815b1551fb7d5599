"""What a protocol hands to the statistics: the means of its score rows, and how they vary together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

USUAL_QUANTILE = 1.96


@dataclass(frozen=True)
class Covariance:
    """One source of noise in the rows' means."""

    matrix: Floats  # (rows, rows)
    freedom: float = inf  # degrees of freedom of the estimate


@dataclass(frozen=True)
class Estimates:
    """Rows of scores on the same tasks. A row is one entry under one training seed."""

    means: Floats  # (rows,)
    # The noise that papers report, such as the choice of episodes. None if even that is unknown.
    usual: Covariance | None
    # What fresh test images would add. It may be indefinite: a negative variance counts as zero.
    images: Covariance | None = None
    # Why no sound total exists, as sentences for the user. With a reason there are no totals and no ranks.
    reason: str | None = None
    # The standard error of an estimated `images` variance, in multiples of the usual variance.
    uncertainty: float = 0.0
    # How many distinct images were scored. It limits what a perfect score can show.
    scored_images: float = inf
    # For a cost, such as interference. Gaps keep their sign.
    lower_is_better: bool = False


@dataclass(frozen=True)
class Entry:
    """One line of a board."""

    # Its rows in the estimates, one for each training seed.
    rows: Sequence[int]
    # For each row, any id of the trained network that made it. Empty, or all None, if nothing was trained.
    networks: Sequence[Hashable | None] = ()
    # Entries are ranked against those with an equal group.
    group: Hashable = None

    def __post_init__(self) -> None:
        if len(self.rows) == 0 or len(self.networks) not in (0, len(self.rows)):
            raise ValueError("An entry needs at least one row, and either no networks or one for each row.")
