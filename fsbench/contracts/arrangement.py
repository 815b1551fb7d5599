"""What a protocol needs for its test. For most that is one split, and nothing more."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.method import Method
    from fsbench.contracts.metric import Metric
    from fsbench.contracts.protocol import Protocol, Scores
    from fsbench.data.pool import Pool

    Pools = Mapping[str, Pool]


@dataclass(frozen=True, eq=False)
class Extra:
    """One of an arrangement's `extras`, embedded."""

    features: Tensor
    """As the backbone gives them."""
    labels: Tensor
    transform: Callable[[Tensor], Tensor]
    """What makes them fit for the method. It may change them in place."""


@dataclass(frozen=True, eq=False)
class Arrangement:
    """All of a protocol's settings and entries share it. One that has `extras` overrides `score`, to use them."""

    tested: Pool
    """The images that rows are scored on."""
    extras: Pools = field(default_factory=dict)
    """Further images to embed, by what they are for."""
    trainable: Pool | None = None
    """What is left of the training split, if the test takes some of it."""
    old_classes: tuple[str, ...] | None = None
    """If the tested classes are added to a classifier: those that it must have already."""

    def bind(self, setting: Protocol) -> Protocol:
        """The setting as it runs on these images. Raises FsbenchError if it can't."""
        bound = setting.bound(self.tested)
        bound.check(self.tested.layout)
        return bound

    def check_training(self, images: Pool) -> None:
        """Raise FsbenchError if a backbone that is trained on these images can't take the test."""

    def score(
        self,
        setting: Protocol,
        method: Method,
        features: Tensor,
        metrics: Mapping[str, Metric],
        extras: Mapping[str, Extra],
    ) -> dict[str, Scores]:
        """For each metric, the score of each trial. `features` are those of the tested images."""
        return setting.evaluate(method, features, self.tested.layout, metrics)
