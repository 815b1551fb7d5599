"""What all episodic protocols share: they say which episodes there are, and the rest follows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from fsbench.contracts.layout import Layout
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.episodes.sampler import SAMPLER_VERSION, Draw
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.method import Method
    from fsbench.contracts.metric import Metric
    from fsbench.statistics import Estimates

Ways = Annotated[int, Field(ge=2, le=10_000)]
Images = Annotated[int, Field(ge=1, le=10_000)]
EpisodeCount = Annotated[int, Field(ge=1, le=10_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
MAX_IMAGES_PER_EPISODE = 1_000_000
IMAGES_PER_DRAW = 50_000  # Enough to hide NumPy's overhead, and few enough to stay in cache.


class Episodic(Protocol):
    """A protocol whose trials are episodes."""

    version = SAMPLER_VERSION

    seed: Seed = 0
    """Decides all that is random in the episodes, and the noise that a method gets for each."""

    @property
    def count(self) -> int:
        """How many episodes there are."""
        raise NotImplementedError

    def draws(self, sizes: Sequence[int]) -> Iterator[Draw]:
        """Each episode of this setting once, in batches of one shape. They needn't come in order."""
        raise NotImplementedError

    def evaluate(
        self, method: Method, features: Tensor, layout: Layout, metrics: Mapping[str, Metric]
    ) -> dict[str, Scores]:
        from fsbench.episodes.scoring import score_episodes

        return score_episodes(method, features, self.draws(layout.sizes), self.count, self.seed, metrics)

    def estimates(self, scores: Scores, layout: Layout) -> Estimates:
        from fsbench.statistics import estimate_episodes

        return estimate_episodes(scores, layout.sizes, self.draws(layout.sizes), layout.families)


def check_room(layout: Layout, ways: int, parameter: str, images: int) -> None:
    """Refuse episodes of more `images` than the limit, or of more `ways` than there are classes."""
    if images > MAX_IMAGES_PER_EPISODE:
        raise FsbenchError(f"an episode may hold {MAX_IMAGES_PER_EPISODE:,} images. Ask for fewer.")
    if len(layout.classes) < ways:
        raise FsbenchError(
            f"{ways}-way episodes need {ways} classes, and there are {len(layout.classes)}. "
            f"Lower `{parameter}`, or add classes."
        )
