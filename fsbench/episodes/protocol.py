"""The `episodes` protocol."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field

from fsbench.contracts.layout import Layout
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.episodes.sampler import SAMPLER_VERSION, Draw, draw_episodes
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.method import Method
    from fsbench.contracts.metric import Metric
    from fsbench.statistics import Estimates

Ways = Annotated[int, Field(ge=2, le=10_000)]
Images = Annotated[int, Field(ge=1, le=10_000)]
MAX_IMAGES_PER_EPISODE = 1_000_000
IMAGES_PER_DRAW = 50_000  # Enough to hide NumPy's overhead, and few enough to stay in cache.


class EpisodeProtocol(Protocol):
    """N-way K-shot episodes, drawn at random from the test classes. Every entry gets the same ones."""

    version = SAMPLER_VERSION

    ways: Ways | Annotated[list[Ways], Field(min_length=1)] = 5
    """Classes in an episode. A list gives a table for each value."""
    shots: Images | Annotated[list[Images], Field(min_length=1)] = 1
    """Support images of each class. A list gives a table for each value."""
    queries: Images = 15
    """Query images of each class."""
    episodes: Annotated[int, Field(ge=1, le=10_000_000)] = 10_000
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    def settings(self) -> list[Self]:
        ways, shots = (dict.fromkeys(v if isinstance(v, list) else [v]) for v in (self.ways, self.shots))
        return [replace(self, ways=way, shots=shot) for way, shot in product(ways, shots)]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The ways, shots and queries of one setting."""
        assert isinstance(self.ways, int) and isinstance(self.shots, int), "call settings() first"
        return self.ways, self.shots, self.queries

    def title(self) -> str:
        return f"{self.ways}-way {self.shots}-shot"

    def check(self, layout: Layout) -> None:
        ways, shots, queries = self.shape
        if ways * (shots + queries) > MAX_IMAGES_PER_EPISODE:
            raise FsbenchError(f"an episode may hold {MAX_IMAGES_PER_EPISODE:,} images. Ask for fewer.")
        if len(layout.classes) < ways:
            raise FsbenchError(
                f"{ways}-way episodes need {ways} classes, and there are {len(layout.classes)}. "
                "Lower `ways`, or add classes."
            )
        short = sorted(pair for pair in zip(layout.sizes, layout.classes, strict=True) if pair[0] < shots + queries)
        if short:
            size, name = short[0]
            others = f" ({len(short) - 1} more classes are short too)" if short[1:] else ""
            remedy = f"Set `queries` to {size - shots} or less" if size > shots else "Lower `shots` and `queries`"
            raise FsbenchError(
                f"class '{name}' has {size} images{others}, and {shots} shots with {queries} queries need "
                f"{shots + queries}. {remedy}, or add images."
            )

    def draws(self, sizes: Sequence[int]) -> Iterator[Draw]:
        """All the episodes of this setting, a few hundred at a time."""
        ways, shots, queries = self.shape
        class_sizes, step = np.array(sizes), max(32, IMAGES_PER_DRAW // (ways * (shots + queries)))
        for start in range(0, self.episodes, step):
            numbers = np.arange(start, min(start + step, self.episodes))
            yield draw_episodes(class_sizes, numbers, ways=ways, shots=shots, queries=queries, seed=self.seed)

    def evaluate(
        self, method: Method, features: Tensor, layout: Layout, metrics: Mapping[str, Metric]
    ) -> dict[str, Scores]:
        from fsbench.episodes.scoring import score_episodes

        return score_episodes(method, features, self.draws(layout.sizes), self.episodes, self.seed, metrics)

    def estimates(self, scores: Scores, layout: Layout) -> Estimates:
        from fsbench.statistics import estimate_episodes

        return estimate_episodes(scores, layout.sizes, self.draws(layout.sizes), layout.families)
