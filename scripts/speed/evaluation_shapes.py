"""The shapes of episode that evaluation.py times, with generated features for each."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import softplus

import fsbench

IMAGES = 12_000
SEEDS = itertools.count()  # A new one for every run, so that none is found in the cache.


@dataclass(frozen=True)
class Shape:
    ways: int = 5
    shots: int = 5
    dimensions: int = 640
    dirichlet: float | None = None
    episodes: int = 10_000
    top: int = 1

    @cached_property
    def data(self) -> tuple[Tensor, Tensor]:
        """Overlapping classes of positive features. Sparser ones make EasyFSL's PT-MAP underflow, and slow down."""
        generator, classes = torch.Generator().manual_seed(0), 20 if self.ways <= 20 else 300
        labels = torch.arange(classes).repeat_interleave(IMAGES // classes)
        centres = torch.randn(classes, self.dimensions, generator=generator) * 1.2 / self.dimensions**0.25
        return softplus(centres[labels] + torch.randn(IMAGES, self.dimensions, generator=generator)), labels

    def protocol(self, episodes: int) -> dict[str, object]:
        return {"ways": self.ways, "shots": self.shots, "dirichlet": self.dirichlet or "even", "episodes": episodes}

    def seconds(self, method: fsbench.Method, device: str, episodes: int) -> float:
        metrics = [{"name": "top-k", "k": self.top}] if self.top > 1 else None
        options = {"metrics": metrics, "device": device, "progress": False, "seed": next(SEEDS)}
        return float(fsbench.evaluate(method, self.data, **options, **self.protocol(episodes)).seconds.iloc[0])


SHAPES = {
    "1-shot": Shape(shots=1),
    "5-shot": Shape(),
    "20-way": Shape(ways=20),
    "50-shot": Shape(shots=50),
    "64-d": Shape(dimensions=64),
    "2048-d": Shape(dimensions=2048),
    "uneven": Shape(dirichlet=2),
    "100-episodes": Shape(episodes=100),
    "250-way": Shape(ways=250, top=5),
}
