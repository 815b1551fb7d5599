"""What a protocol implements. Boards load protocols, so their modules must not import torch at the top."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.component import Component
from fsbench.contracts.layout import Layout

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.method import Method
    from fsbench.contracts.metric import Metric
    from fsbench.data.pool import Pool
    from fsbench.statistics import Estimates

Scores = NDArray[np.float64]


class Protocol(Component):
    """A way to test a method on a pool of features."""

    kind = "protocol"

    version: ClassVar[int] = 1
    """Raise it when the same parameters would give another test. Rows of different versions aren't compared."""
    default_metrics: ClassVar[tuple[str, ...]] = ("accuracy",)

    def settings(self) -> list[Self]:
        """One protocol for each table of the board, such as 1-shot and 5-shot."""
        return [self]

    def title(self) -> str:
        """A setting's heading."""
        raise NotImplementedError

    def bound(self, pool: Pool) -> Self:
        """This setting for one split, if it needs more than the layout, such as the images' names.

        It comes before `check`. The result is what runs, and its parameters are what records hold.
        """
        return self

    def check(self, layout: Layout) -> None:
        """Raise FsbenchError if this setting can't be run on these classes."""

    def evaluate(
        self, method: Method, features: Tensor, layout: Layout, metrics: Mapping[str, Metric]
    ) -> dict[str, Scores]:
        """For each metric, the score of each trial."""
        raise NotImplementedError

    def estimates(self, scores: Scores, layout: Layout) -> Estimates:
        """The means of `scores` (rows, trials), and how they vary together. Boards call this, without torch or data.

        By default the trials count as independent, which gives the usual interval and no total one.
        """
        from fsbench.statistics import Covariance, Estimates

        trials = scores.shape[1]
        usual = Covariance(np.atleast_2d(np.cov(scores)) / trials, trials - 1) if trials > 1 else None
        reason = "This protocol doesn't say how its trials share test images, so it has no total interval."
        return Estimates(scores.mean(axis=1), usual, reason=reason)

    def keep(self, folder: Path) -> None:
        """Store in the records' `folder` whatever `restored` needs, beyond the parameters and the layout."""

    @classmethod
    def restored(cls, parameters: Mapping[str, Any], folder: Path) -> Self:
        """The setting that made a record, from its `protocol.parameters` and what `keep` left in `folder`."""
        return cls(**parameters)
