"""Tuning the prototypes with Adam: the loop of fine-tuning, TIM and their kin."""

import math

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor
from torch.nn.functional import normalize

from fsbench import Episodes, cosine_similarities
from fsbench_plugins.methods.parts.heads import HEADS, Distance
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.vectors import VectorMethod


class Adam:
    """`torch.optim.Adam` on one tensor, without its bookkeeping, which costs as much as a whole step here."""

    def __init__(self, weights: Tensor, lr: float) -> None:
        self.weights, self.lr = weights, lr
        self.moments = [torch.zeros_like(weights)], [torch.zeros_like(weights)]
        self.count = torch.zeros((), device=weights.device)

    def step(self, gradient: Tensor) -> None:
        self.count += 1
        torch._fused_adam_(
            [self.weights], [gradient], *self.moments, [], [self.count],
            lr=self.lr, beta1=0.9, beta2=0.999, weight_decay=0.0, eps=1e-8, amsgrad=False, maximize=False,
        )  # fmt: skip


class TunedPrototypes(VectorMethod):
    """A head that starts from the prototypes and minimises the support's cross-entropy.

    A transductive subclass adds a loss on the queries through `query_slopes`.
    """

    normalize: bool = True
    steps: NonNegativeInt = 200
    """Steps of Adam, each on the whole episode."""
    lr: PositiveFloat = 1e-4
    """Adam's learning rate."""
    temperature: PositiveFloat = 1.0
    """Multiplies the scores before the softmax."""
    distance: Distance = "cosine"
    """A score is the cosine, minus half the squared distance, or minus the distance."""

    def support_weight(self) -> float:
        """The weight of the cross-entropy."""
        return 1.0

    def query_slopes(self, episodes: Episodes, probabilities: Tensor, logs: Tensor) -> Tensor:
        """The slopes of the queries' loss, times their number, with respect to `logs`, their log-probabilities."""
        raise NotImplementedError

    def shortest_length(self, dimensions: int) -> float:
        # Adam moves every coordinate by about `lr` a step, however small the features are.
        return 10 * self.lr * math.sqrt(dimensions)

    def predict(self, episodes: Episodes) -> Tensor:
        weights = self.tuned_weights(episodes)
        if self.distance == "cosine":
            return self.temperature * cosine_similarities(episodes.queries, weights)
        return self.temperature / 2 * closeness(weights, episodes.queries).mT

    def tuned_weights(self, episodes: Episodes) -> Tensor:
        """(episodes, ways, d)"""
        points = episodes.joined() if self.transductive else episodes.support
        if self.distance == "cosine" and not self.normalize:
            points = normalize(points, dim=2)
        head, weights = HEADS[self.distance](points), episodes.prototypes.clone()
        optimizer, known = Adam(weights, self.lr), episodes.support_labels.shape[1]

        # The loss's slopes with respect to the log-probabilities, times the temperature. The support's never change.
        slopes = points.new_empty(len(episodes), episodes.ways, points.shape[1])
        slopes[..., :known] = episodes.support_one_hot.mT * (-self.support_weight() * self.temperature / known)
        of_queries = slopes[..., known:]
        for _ in range(self.steps):
            logs = (self.temperature * head.scores(weights)).log_softmax(1)
            probabilities = logs.exp()
            if self.transductive:
                query_slopes = self.query_slopes(episodes, probabilities[..., known:], logs[..., known:])
                torch.mul(query_slopes, self.temperature / of_queries.shape[2], out=of_queries)
            score_slopes = slopes.addcmul(probabilities, slopes.sum(1, keepdim=True), value=-1)
            optimizer.step(head.gradient(weights, score_slopes))
        return weights
