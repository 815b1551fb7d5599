"""A batch of episodes, as a method sees it."""

import math
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, one_hot

from fsbench.episodes.sampler import Bits, Purpose, random_bits, stream


class Episodes:
    """Episodes of one shape. Labels run from 0 to `ways` - 1, and the queries come in random order.

    `support`, `queries` and `prototypes` are gathered on first use, so a method pays only for what it reads.
    In the shapes, `...` is (d,) for vectors and (channels, height, width) for maps and images.
    """

    def __init__(
        self, pool: Tensor, support: Tensor, support_labels: Tensor, queries: Tensor, ways: int, seeds: Bits
    ) -> None:
        self._pool, self._support_rows, self._query_rows = pool, support, queries
        self._streams = seeds
        self.ways = ways
        self.support_labels = support_labels
        """(episodes, support), in rising order."""
        self.seeds = seeds
        """(episodes,): a seed for each episode, the same for every method."""

    @classmethod
    def of(cls, support: Tensor, support_labels: Tensor, queries: Tensor, seed: int = 0) -> Self:
        """Episodes from plain tensors, each with the episodes on its first axis."""
        pool = torch.cat([support, queries], dim=1)
        rows = torch.arange(pool.shape[:2].numel(), device=pool.device).view(pool.shape[:2])
        labels, order = support_labels.sort(stable=True)
        seeds = stream(seed, np.arange(len(pool)), Purpose.METHOD)
        query_rows = rows[:, support.shape[1] :]
        return cls(pool.flatten(0, 1), rows.gather(1, order), labels, query_rows, int(labels.max()) + 1, seeds)

    def __len__(self) -> int:
        return len(self.support_labels)

    @cached_property
    def support(self) -> Tensor:
        """(episodes, support, ...)"""
        return self._gather(self._support_rows)

    @cached_property
    def queries(self) -> Tensor:
        """(episodes, queries, ...)"""
        return self._gather(self._query_rows)

    @cached_property
    def support_one_hot(self) -> Tensor:
        """(episodes, support, ways)"""
        return one_hot(self.support_labels, self.ways).to(self._pool.dtype)

    @cached_property
    @torch.enable_grad()
    def prototypes(self) -> Tensor:
        """The mean of each class's support: (episodes, ways, ...)"""
        classes = torch.arange(len(self) * self.ways, device=self._pool.device)
        starts = torch.searchsorted((self.support_labels + classes[:: self.ways, None]).flatten(), classes)
        means = embedding_bag(self._support_rows.flatten(), self._pool.flatten(1), starts, mode="mean")
        return means.view(len(self), self.ways, *self._pool.shape[1:])

    def joined(self) -> Tensor:
        """The support and then the queries, in a new tensor that a method may change: (episodes, images, ...)"""
        return self._gather(torch.cat([self._support_rows, self._query_rows], dim=1))

    def rand(self, *shape: int) -> Tensor:
        """Uniform noise in (0, 1), of shape (episodes, *shape). An episode's noise doesn't depend on its batch."""
        bits = random_bits(self._streams, math.prod(shape) + 1)
        self._streams = bits[-1]
        noise = ((bits[:-1].T >> 41).astype(np.float32) + 0.5) / 2**23
        return torch.from_numpy(noise).reshape(len(self), *shape).to(self._pool.device)

    # What is gathered is kept, so a first look under `no_grad` must not cost a loss its gradient.
    @torch.enable_grad()
    def _gather(self, rows: Tensor) -> Tensor:
        if self._pool.ndim == 2 and self._pool.dtype == torch.float32 and not self._pool.requires_grad:
            # Bags of one row: this fetches ahead, and takes a quarter less time than indexing.
            starts = torch.arange(rows.numel(), dtype=rows.dtype, device=rows.device)
            return embedding_bag(rows.flatten(), self._pool, starts, mode="sum").unflatten(0, rows.shape)
        return self._pool.index_select(0, rows.flatten()).unflatten(0, rows.shape)
