"""What a metric implements."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from fsbench.contracts.component import Component

if TYPE_CHECKING:
    from torch import Tensor


class Metric(Component):
    """A score for each episode, where higher is better."""

    kind = "metric"

    family: ClassVar[str] = "episodes"
    """It serves the protocols of this family."""

    def score(self, scores: Tensor, labels: Tensor) -> Tensor:
        """From a method's (episodes, queries, ways) and the true (episodes, queries), give (episodes,) in [0, 1]."""
        raise NotImplementedError
