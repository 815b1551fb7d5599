"""What a training step is fed: episodes, plain batches, or the batches that an unsupervised method planned."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.embedding import Images, encode_all
from fsbench.episodes.sampler import Integers, Purpose, draw_episodes, shuffled, stream
from fsbench.errors import FsbenchError
from fsbench.hardware import autocast, sent
from fsbench.suite.recipe import Recipe
from fsbench.training.augment import augment
from fsbench.training.fitting import trains_on_episodes


@dataclass
class Feed:
    """Gives the loss of any step. A step depends on its number and on `state` alone, so training can resume."""

    method: Method
    modules: nn.Module
    images: Images
    sizes: Integers
    recipe: Recipe
    seed: int
    still_norms: list[nn.Module]
    state: dict[str, Any] = field(default_factory=dict)

    def loss(self, step: int) -> Tensor:
        raise NotImplementedError

    def features(self, rows: Integers) -> Tensor:
        self.modules.train()
        for norm in self.still_norms:
            norm.eval()
        batch = self.images.batch(rows, partial(augment, names=self.recipe.augment or ()))
        with autocast(batch.device, self.recipe.precision):
            features = self.method.encode(batch)
        return self.method.transform(features.float())

    def tensor(self, array: Integers | Tensor) -> Tensor:
        return sent(array, self.images.device)


class EpisodeFeed(Feed):
    def loss(self, step: int) -> Tensor:
        ways, shots, queries, count = self.recipe.ways, self.recipe.shots, self.recipe.queries, self.recipe.episodes
        assert ways and shots and queries
        numbers = np.arange(step * count, (step + 1) * count)
        draw = draw_episodes(self.sizes, numbers, ways=ways, shots=shots, queries=queries, seed=self.seed)
        rows = np.concatenate([draw.support, draw.queries], axis=1)
        features = self.features(rows.ravel())
        support, query = self.tensor(np.arange(rows.size).reshape(rows.shape)).tensor_split([ways * shots], dim=1)
        seeds = stream(self.seed, numbers, Purpose.METHOD)
        episodes = Episodes(features, support, self.tensor(draw.support_labels), query, ways, seeds)
        return self.method.episode_loss(episodes, self.tensor(draw.query_labels))


class BatchFeed(Feed):
    """Shuffled epochs or, if `balanced`, images drawn with replacement so that every class is as likely."""

    _epoch: tuple[int, Integers] | None = None

    def loss(self, step: int) -> Tensor:
        ends = np.cumsum(self.sizes)
        size = min(self.recipe.batch_size, len(self.images))
        if self.recipe.balanced:
            classes = torch.randint(len(self.sizes), (size,)).numpy()
            rows = ends[classes] - 1 - torch.randint(2**62, (size,)).numpy() % self.sizes[classes]
        else:
            epoch, batch = divmod(step, len(self.images) // size)
            if self._epoch is None or self._epoch[0] != epoch:
                seeds = stream(self.seed, np.array([epoch]), Purpose.QUERY_ORDER)
                self._epoch = epoch, shuffled(seeds, len(self.images))[0]
            rows = self._epoch[1][batch * size : (batch + 1) * size]
        return self.method.batch_loss(self.features(rows), self.tensor(np.searchsorted(ends, rows, side="right")))


class PlannedFeed(Feed):
    """The method sets the batches and their targets. The images have no classes here, and no order that tells any."""

    def loss(self, step: int) -> Tensor:
        if not self.state.get("planned"):
            self.modules.eval()
            plan = self.method.plan_epoch(lambda: encode_all(self.method, self.images, self.recipe.precision))
            self.state["planned"] = [(indices.cpu(), targets.cpu()) for indices, targets in plan][::-1]
            if not self.state["planned"]:
                raise FsbenchError("`plan_epoch` returned no batches. Return at least one.")
        indices, targets = self.state["planned"].pop()
        return self.method.batch_loss(self.features(indices.numpy()), self.tensor(targets))


def feed_for(method: Method) -> type[Feed]:
    if trains_on_episodes(method):
        return EpisodeFeed
    return PlannedFeed if method.is_unsupervised else BatchFeed
