"""The `episodes` protocol."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from fsbench.contracts.layout import Layout
from fsbench.episodes.episodic import IMAGES_PER_DRAW, EpisodeCount, Episodic, Images, Ways, check_room
from fsbench.episodes.sampler import Draw, draw_episodes
from fsbench.episodes.uneven import LEAST_THAT_FIT, draw_uneven, fits_often_enough
from fsbench.errors import FsbenchError

Shares = Annotated[float, Field(ge=0.001, le=1_000_000)] | Literal["even"]


class EpisodeProtocol(Episodic):
    """N-way K-shot episodes, drawn at random from the test classes. Every entry gets the same ones."""

    ways: Ways | Annotated[list[Ways], Field(min_length=1)] = 5
    """Classes in an episode. A list gives a table for each value."""
    shots: Images | Annotated[list[Images], Field(min_length=1)] = 1
    """Support images of each class. A list gives a table for each value."""
    queries: Images = 15
    """Query images of each class. With uneven queries, their mean."""
    dirichlet: Shares | Annotated[list[Shares], Field(min_length=1)] = "even"
    """A number makes the queries uneven, with class shares drawn from Dirichlet(number). Veilleux et al. use 2, and
    lower is more uneven. `[even, 2]` gives a table for each."""
    episodes: EpisodeCount = 10_000

    def settings(self) -> list[Self]:
        given: list[Any] = [self.dirichlet, self.ways, self.shots]
        axes = (dict.fromkeys(values if isinstance(values, list) else [values]) for values in given)
        return [replace(self, dirichlet=shares, ways=ways, shots=shots) for shares, ways, shots in product(*axes)]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The ways, shots and queries of one setting."""
        assert isinstance(self.ways, int) and isinstance(self.shots, int), "call settings() first"
        return self.ways, self.shots, self.queries

    @property
    def alpha(self) -> float | None:
        """The Dirichlet parameter of one setting, or None if its queries are even."""
        assert not isinstance(self.dirichlet, list), "call settings() first"
        return None if self.dirichlet == "even" else self.dirichlet

    @property
    def count(self) -> int:
        return self.episodes

    def title(self) -> str:
        return f"{self.ways}-way {self.shots}-shot" + (f" Dirichlet({self.alpha:.15g})" if self.alpha else "")

    def check(self, layout: Layout) -> None:
        ways, shots, queries = self.shape
        check_room(layout, ways, "ways", images=ways * (shots + queries))
        short = sorted(pair for pair in zip(layout.sizes, layout.classes, strict=True) if pair[0] < shots + queries)
        if short:
            size, name = short[0]
            others = f" ({len(short) - 1} more classes are short too)" if short[1:] else ""
            most = self._most_queries(layout, size - shots)
            remedy = f"Set `queries` to {most} or less" if most else "Lower `shots` and `queries`"
            raise FsbenchError(
                f"class '{name}' has {size} images{others}, and {shots} shots with {queries} queries need "
                f"{shots + queries}. {remedy}, or add images."
            )
        if (most := self._most_queries(layout, queries)) < queries:
            size, name = min(zip(layout.sizes, layout.classes, strict=True))
            remedy = f"Set `queries` to {most} or less" if most else "Lower `shots`"
            raise FsbenchError(
                f"in {self.title()} episodes, over {1 - LEAST_THAT_FIT:.0%} of the draws ask for more images than the "
                f"smallest classes have ('{name}' has {size}). {remedy}, raise `dirichlet`, or add images."
            )

    def draws(self, sizes: Sequence[int]) -> Iterator[Draw]:
        """All the episodes of this setting, in order, a few hundred at a time."""
        ways, shots, queries = self.shape
        draw = partial(draw_uneven, alpha=self.alpha) if self.alpha else draw_episodes
        class_sizes, step = np.array(sizes), max(32, IMAGES_PER_DRAW // (ways * (shots + queries)))
        for start in range(0, self.episodes, step):
            numbers = np.arange(start, min(start + step, self.episodes))
            yield draw(class_sizes, numbers, ways=ways, shots=shots, queries=queries, seed=self.seed)

    def _most_queries(self, layout: Layout, limit: int) -> int:
        """The most queries a class, up to `limit`, that the classes have room for. 0 if there is none."""
        (ways, shots, _), alpha = self.shape, self.alpha

        def is_too_many(queries: int) -> bool:
            return bool(alpha and not fits_often_enough(layout.sizes, ways, shots, queries, alpha))

        if limit < 1 or not is_too_many(limit):
            return max(limit, 0)
        return bisect_left(range(1, limit), True, key=is_too_many)
