"""The coverage of retrieval's intervals, with the classes and their images drawn anew each time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from fsbench.contracts.method import NoMethod
from fsbench.retrieval.protocol import Retrieval
from fsbench.retrieval.scoring import score_retrieval
from fsbench.statistics import Entry, Estimates
from fsbench.statistics.classes import estimate_classes, pseudo_values
from fsbench.statistics.estimates import Floats

METRICS = ("recall@1", "map@r", "nmi")
LOOK_ALIKE_GROUPS = 25


@dataclass(frozen=True)
class Design:
    name: str
    sizes: Sequence[int]
    dimensions: int = 16
    # How far the images lie from their class's centre, and how much that differs between classes.
    spread: float = 0.55
    unevenness: float = 0.2
    # Networks trained for each entry. With 0 the features are used as they are.
    seeds: int = 0
    fresh_classes: bool = True
    # The entries of a tie are equally good. Otherwise there are two, and the second has a worse embedding.
    ties: int = 0

    def rows(self, rng: np.random.Generator) -> list[Floats]:
        """The features of a fresh test set, entry after entry and seed after seed."""
        fixed, shape = np.random.default_rng(0), (len(self.sizes), self.dimensions)
        groups, bend = fixed.normal(0, 0.55, (LOOK_ALIKE_GROUPS, self.dimensions)), self._bend(fixed, 0.3)
        draw = rng if self.fresh_classes else fixed
        centres = groups[draw.integers(LOOK_ALIKE_GROUPS, size=shape[0])] + draw.normal(0, 0.45, shape)
        spreads = self.spread * draw.lognormal(0, self.unevenness, (shape[0], 1))
        labels = np.arange(shape[0]).repeat(self.sizes)
        oddness = rng.lognormal(0, 0.3, (len(labels), 1))
        images = centres[labels] + oddness * spreads[labels] * rng.normal(size=(len(labels), self.dimensions))
        blurred = [images + rng.normal(0, 0.3 * self.spread, images.shape) for _ in range(self.ties or 1)]
        entries = blurred if self.ties else [images, blurred[0] @ bend]
        if self.seeds:
            return [entry @ self._bend(rng, 0.3) for entry in entries for _ in range(self.seeds)]
        return entries

    def entries(self) -> list[Entry]:
        rows = np.arange((self.ties or 2) * max(self.seeds, 1)).reshape(self.ties or 2, -1).tolist()
        return [Entry(own, own[: self.seeds]) for own in rows]

    def _bend(self, rng: np.random.Generator, amount: float) -> Floats:
        return np.eye(self.dimensions) + rng.normal(0, amount / self.dimensions**0.5, (self.dimensions,) * 2)


DESIGNS = [
    Design("30 classes of 20", [20] * 30),
    Design("100 classes of 2 to 8", [2, 3, 4, 8] * 25, spread=0.4),
    Design("50 equally tight classes of 10", [10] * 50, spread=0.45, unevenness=0),
    Design("Recall near 95%, 30 classes of 10", [10] * 30, spread=0.3),
    Design("20 unequal classes of 2 to 60", np.geomspace(2, 60, 20).round().astype(int).tolist()),
    Design("8 classes of 30, the fewest allowed", [30] * 8, spread=0.7),
    Design("3 seeds, 20 classes of 10", [10] * 20, seeds=3),
    Design("The same 20 classes of 20, fresh images", [20] * 20, fresh_classes=False),
    Design("Five equal entries, 20 classes of 10", [10] * 20, ties=5),
]


def redraw(design: Design, redraws: int, seed: int, names: Sequence[str] = METRICS) -> dict[str, list[Estimates]]:
    """For each metric, the estimates of every redraw."""
    rng, protocol = np.random.default_rng([seed, *design.name.encode()]), Retrieval()
    metrics = {name: metric for name in names if (metric := protocol.own_metric(name))}
    runs: dict[str, list[Estimates]] = {name: [] for name in names}
    for number in range(redraws):
        pools = (torch.from_numpy(features).float() for features in design.rows(rng))
        results = [score_retrieval(NoMethod(), pool, design.sizes, metrics, seed=number) for pool in pools]
        for name in names:
            runs[name].append(estimate_classes([pseudo_values(*row[name]) for row in results], design.sizes))
    return runs
