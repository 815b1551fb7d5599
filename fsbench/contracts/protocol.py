"""What a protocol implements. Boards load protocols, so their modules must not import torch at the top."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.arrangement import Arrangement
from fsbench.contracts.component import Component, overrides
from fsbench.contracts.layout import Layout
from fsbench.contracts.metric import Metric
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.arrangement import Pools
    from fsbench.contracts.method import Method
    from fsbench.data.pool import Pool
    from fsbench.statistics import Estimates

Scores = NDArray[np.float64]


class Protocol(Component):
    """A way to test a method on a pool of features."""

    kind = "protocol"

    version: ClassVar[int] = 1
    """Raise it when the same parameters would give another test. Rows of different versions aren't compared."""
    family: ClassVar[str] = "episodes"
    """It takes the registered metrics of this family."""
    default_metrics: ClassVar[tuple[str, ...]] = ("accuracy",)
    """With none, they are all of `own_metrics`."""
    covers: ClassVar[tuple[str, str] | None] = None
    """For a board's legend, if its trials aren't episodes: what the total interval covers, and what the usual one."""

    def settings(self) -> list[Self]:
        """One protocol for each table of the board, such as 1-shot and 5-shot."""
        return [self]

    def title(self) -> str:
        """A setting's heading."""
        raise NotImplementedError

    def own_metrics(self) -> tuple[str, ...]:
        """The names of the metrics that it brings itself, and that need no registering."""
        return ()

    def own_metric(self, name: str) -> Metric | None:
        """What `evaluate` is given for one of its own names, or None for any other name."""
        return Metric() if name in self.own_metrics() else None

    def check_method(self, method: Method) -> None:
        """Raise FsbenchError if it can't test this method. The message follows the method's name."""
        from fsbench.contracts.method import Method

        if not overrides(method, Method, "predict"):
            raise FsbenchError("has no `predict`, so it can't be tested. Give it one.")

    def check_tuning(self, metric: str) -> None:
        """Raise FsbenchError if it can't give this metric on the validation classes, as `tune` needs."""

    def datasets(self, metrics: Collection[str]) -> dict[str, Any]:
        """Any datasets that it needs beside the benchmark's: the parameters that name them, with their values."""
        return {}

    def arrange(self, pools: Pools, split: str, metrics: Collection[str], datasets: Mapping[str, Pools]) -> Arrangement:
        """What a test on this split needs, from the splits of the benchmark's dataset and of its own `datasets`."""
        return Arrangement(pools[split])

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

    def estimates_of(self, metric: str, scores: Scores, layout: Layout) -> Estimates:
        """`estimates`, for a protocol whose metrics differ in how they vary."""
        return self.estimates(scores, layout)

    def keep(self, folder: Path) -> None:
        """Store in the records' `folder` whatever `restored` needs, beyond the parameters and the layout."""

    @classmethod
    def restored(cls, parameters: Mapping[str, Any], folder: Path) -> Self:
        """The setting that made a record, from its `protocol.parameters` and what `keep` left in `folder`."""
        return cls(**parameters)
