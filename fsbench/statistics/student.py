"""Student's t for a sum of estimated variances, and Holm's correction. All of it works elementwise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr, stdtrit

from fsbench.statistics.estimates import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Variance:
    """Estimated variances, and their degrees of freedom."""

    value: Floats
    freedom: Floats | float

    def at(self, index: tuple[Any, ...]) -> "Variance":
        return Variance(self.value[index], np.broadcast_to(self.freedom, self.value.shape)[index])

    def half_width(self) -> Floats:
        """Half the width of the 95% interval."""
        return stdtrit(self.freedom, 1 - ALPHA / 2) * np.sqrt(self.value)

    def p_value(self, difference: Floats) -> Floats:
        """The two-sided test that a difference with this variance is zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where(difference == 0, 0, np.abs(difference) / np.sqrt(self.value))
        return 2 * stdtr(self.freedom, -statistic)

    def guarded(self, standard_error: Floats, tests: int) -> "Variance":
        """Widened for use in the strictest of several `tests`, where the estimate has this `standard_error`.

        Among many tests, the one that rejects is often the one whose variance came out low. The margin is the first
        term of Student's t about the normal, beyond what a single test allows for. It is zero for a single test.
        """
        stricter = ndtri(ALPHA / 2 / max(tests, 1)) ** 2 - ndtri(ALPHA / 2) ** 2
        return Variance((self.value + np.sqrt(self.value**2 + stricter * standard_error**2)) / 2, self.freedom)


def welch_sum(parts: Sequence[Variance]) -> Variance:
    """The sum of independent estimates, with Welch–Satterthwaite degrees of freedom."""
    total = np.sum([part.value for part in parts], axis=0)
    divisor = np.where(total > 0, total, 1)
    inverse = np.sum([(part.value / divisor) ** 2 / part.freedom for part in parts], axis=0)
    # With nothing estimated the freedom is infinite, which the floor keeps finite for SciPy.
    return Variance(total, 1 / np.maximum(inverse, 1e-9))


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """Which hypotheses to reject, so that the chance of any false rejection is at most 5%."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), dtype=bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] <= ALPHA / np.arange(len(order), 0, -1))
    return rejected
