"""The designs under study, and their episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from population import ROTATIONS

from fsbench.episodes.sampler import Draw, Integers, draw_episodes

WAYS = 5
BATCH = 200
# The (ways, shots) that variable episodes take in turn.
SHAPES = [(3, 1), (8, 2), (5, 5), (4, 20)]


@dataclass(frozen=True)
class Design:
    name: str
    class_sizes: Sequence[int]
    shots: int
    queries: int
    # Each count is the start of the longest run, and shares its scores.
    episodes: Sequence[int] = (600, 10_000)
    kind: Literal["even", "uneven", "variable", "rotated"] = "even"
    # Networks trained for each entry. With 0 the features are used as they are.
    seeds: int = 0
    # Whether the entries of a tie are methods on the same networks.
    shared_networks: bool = False

    @property
    def sizes(self) -> Integers:
        return np.array(self.class_sizes)

    @property
    def families(self) -> Integers | None:
        classes = len(self.class_sizes)
        return np.arange(classes) % (classes // ROTATIONS) if self.kind == "rotated" else None

    def draws(self, rng: np.random.Generator) -> list[list[Draw]]:
        """Fresh episodes: for each count in `episodes`, the batches that it adds to the count before it."""
        seed = int(rng.integers(2**62))
        return [
            [
                draw
                for batch in range(start, stop, BATCH)
                for draw in self._batch(np.arange(batch, min(batch + BATCH, stop)), seed, rng)
            ]
            for start, stop in zip([0, *self.episodes], self.episodes, strict=False)
        ]

    def _batch(self, numbers: Integers, seed: int, rng: np.random.Generator) -> list[Draw]:
        if self.kind == "uneven":
            return [self._uneven(numbers, seed, rng)]
        shapes = SHAPES if self.kind == "variable" else [(WAYS, self.shots)]
        return [
            draw_episodes(self.sizes, numbers[turn :: len(shapes)], ways=w, shots=s, queries=self.queries, seed=seed)
            for turn, (w, s) in enumerate(shapes)
        ]

    def _uneven(self, numbers: Integers, seed: int, rng: np.random.Generator) -> Draw:
        """Share out the queries by Dirichlet(2), again wherever a class would run out of images."""
        counts = np.full((len(numbers), WAYS), self.sizes.max())
        while (excess := counts.max(axis=1) + self.shots > self.sizes.min()).any():
            counts[excess] = rng.multinomial(WAYS * self.queries, rng.dirichlet([2.0] * WAYS, excess.sum()))
        most = int(counts.max())
        draw = draw_episodes(self.sizes, numbers, ways=WAYS, shots=self.shots, queries=most, seed=seed)
        by_label = np.argsort(draw.query_labels.astype(np.uint8), axis=1, kind="stable")
        kept = by_label[(np.arange(most) < counts[..., None]).reshape(len(numbers), -1)].reshape(len(numbers), -1)
        queries, labels = (np.take_along_axis(array, kept, axis=1) for array in (draw.queries, draw.query_labels))
        return replace(draw, queries=queries, query_labels=labels)


COVERAGE = [
    Design("600 images a class, 1 + 15", [600] * 20, 1, 15),
    Design("600 images a class, 5 + 15", [600] * 20, 5, 15),
    Design("60 images a class, 5 + 15", [60] * 50, 5, 15),
    Design("20 images a class, 5 + 5", [20] * 20, 5, 5),
    Design("20 images a class, 400 classes, 1 + 5", [20] * 400, 1, 5),
    Design("Unequal classes of 20 to 600, 5 + 5", np.geomspace(20, 600, 20).round().astype(int).tolist(), 5, 5),
    Design("3 seeds, 600 images a class, 1 + 5", [600] * 20, 1, 5, seeds=3),
    Design("Dirichlet(2) queries, 60 images a class, 5 + 15", [60] * 20, 5, 15, kind="uneven"),
    Design("3 to 8 ways, 1 to 20 shots + 5, 40 images a class", [40] * 20, 0, 5, kind="variable"),
    Design("100 classes in 4 rotations, 20 images, 1 + 5", [20] * 400, 1, 5, kind="rotated"),
]

# Designs at the edge of what gets a total interval.
LIMITS = [
    Design("16 of 20 images, 1 + 15", [20] * 20, 1, 15),
    Design("16 of 20 images, 400 classes, 1 + 15", [20] * 400, 1, 15),
    Design("One class of 10 used whole, 99 of 80, 5 + 5", [10] + [80] * 99, 5, 5, episodes=(10_000,)),
    Design("Few episodes, 600 images a class, 1 + 15", [600] * 20, 1, 15, episodes=(10, 20, 100)),
    Design("Few episodes, 20 images a class, 5 + 5", [20] * 20, 5, 5, episodes=(10, 20, 100)),
]

TIES = [
    Design("Untrained, 600 images a class, 5 + 15", [600] * 20, 5, 15, episodes=(600,)),
    Design("3 seeds each, 600 images a class, 1 + 5", [600] * 20, 1, 5, episodes=(600,), seeds=3),
    Design("3 shared seeds, 600 images a class, 1 + 5", [600] * 20, 1, 5, (600,), seeds=3, shared_networks=True),
    Design("Untrained, 60 images a class, 1 + 5", [60] * 20, 1, 5),
]
