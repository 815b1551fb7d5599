"""What methods are checked on: generated images, a tiny backbone, and episodes of three kinds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from fsbench.contracts.episodes import Episodes
from fsbench.episodes.ragged import draw_classes, draw_images
from fsbench.episodes.sampler import Bits, Draw, Purpose, draw_episodes, stream
from fsbench.episodes.uneven import draw_uneven

CLASSES, IMAGES_PER_CLASS, IMAGE_SIZE, CHANNELS = 8, 24, 16, 32
EPISODES = 6


def pictures() -> tuple[Tensor, Tensor]:
    """Noisy copies of a coarse pattern for each class, and their labels. They overlap, so that answers are close."""
    labels = torch.arange(CLASSES).repeat_interleave(IMAGES_PER_CLASS)
    coarse = torch.randn(CLASSES, 3, 2, 2)[labels] + 0.7 * torch.randn(len(labels), 3, 2, 2)
    images = nn.functional.interpolate(coarse, IMAGE_SIZE)
    return (images + 0.5 * torch.randn_like(images)).contiguous(memory_format=torch.channels_last), labels


class TinyBackbone(nn.Module):
    """Gives 32 x 5 x 5 maps, and vectors from them. Like most backbones it has batch norm, and ends with a ReLU."""

    def __init__(self, signed: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 8, 3, stride=2), nn.BatchNorm2d(8), nn.ReLU()),
            *(nn.Conv2d(8, CHANNELS, 3), nn.BatchNorm2d(CHANNELS), nn.Identity() if signed else nn.ReLU()),
        )

    def feature_maps(self, images: Tensor) -> Tensor:
        return self.layers(images)

    def forward(self, images: Tensor) -> Tensor:
        return self.feature_maps(images).mean((2, 3))


@dataclass(frozen=True)
class Case:
    """A batch of episodes, in parts that a check can rearrange."""

    title: str
    pool: Tensor
    support: Tensor
    support_labels: Tensor
    queries: Tensor
    query_labels: Tensor
    ways: int
    seeds: Bits

    @classmethod
    def of(cls, title: str, pool: Tensor, draw: Draw) -> Self:
        arrays = draw.support, draw.support_labels, draw.queries, draw.query_labels
        support, support_labels, queries, query_labels = (torch.tensor(each, device=pool.device) for each in arrays)
        seeds = stream(0, draw.numbers, Purpose.METHOD)
        return cls(title, pool, support, support_labels, queries, query_labels, draw.classes.shape[1], seeds)

    def episodes(self) -> Episodes:
        """What the method gets. It is a copy, so a method that changes it spoils no other check."""
        pool, labels = self.pool.clone(), self.support_labels.clone()
        return Episodes(pool, self.support.clone(), labels, self.queries.clone(), self.ways, self.seeds.copy())

    def only(self, episodes: Sequence[int]) -> Self:
        names = "support", "support_labels", "queries", "query_labels", "seeds"
        return replace(self, **{name: getattr(self, name)[list(episodes)] for name in names})

    def with_queries(self, positions: Any) -> Self:
        return replace(self, queries=self.queries[:, positions], query_labels=self.query_labels[:, positions])


def cases(pool: Tensor, seed: int = 0) -> list[Case]:
    """Even, uneven and unequal-shot episodes from the features of `pictures()`."""
    sizes, numbers = np.full(CLASSES, IMAGES_PER_CLASS), np.arange(EPISODES)
    # Which class has how many shots differs within the batch.
    shots = np.array([np.roll([1, 2, 6], number) for number in numbers])
    queries, classes = np.full_like(shots, 7), draw_classes(CLASSES, numbers, 3, seed)
    draws = {
        "even 5-way 1-shot": draw_episodes(sizes, numbers, ways=5, shots=1, queries=5, seed=seed),
        "uneven 4-way 5-shot": draw_uneven(sizes, numbers, ways=4, shots=5, queries=6, alpha=0.5, seed=seed),
        "unequal-shot 3-way": next(draw_images(sizes, numbers, classes, shots, queries, queries, seed)),
    }
    return [Case.of(f"{title} episodes", pool, draw) for title, draw in draws.items()]
