"""Classifier heads on fixed points, with their gradients written out."""

from abc import ABC, abstractmethod
from typing import Literal

import torch
from torch import Tensor

Distance = Literal["cosine", "squared-euclidean", "euclidean"]


def _lengths(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=2, keepdim=True)


class Head(ABC):
    def __init__(self, points: Tensor) -> None:
        self.points = points

    @abstractmethod
    def scores(self, weights: Tensor) -> Tensor:
        """(episodes, ways, points), from weights of shape (episodes, ways, d)."""

    @abstractmethod
    def gradient(self, weights: Tensor, slopes: Tensor) -> Tensor:
        """A loss's gradient with respect to the weights, from its slopes with respect to the latest scores."""


class SquaredEuclideanHead(Head):
    """Minus half the squared distance, up to a constant for each point."""

    def scores(self, weights: Tensor) -> Tensor:
        lengths = _lengths(weights)
        return torch.bmm(weights, self.points.mT).addcmul_(lengths, lengths, value=-0.5)

    def gradient(self, weights: Tensor, slopes: Tensor) -> Tensor:
        return torch.bmm(slopes, self.points).addcmul_(slopes.sum(2, keepdim=True), weights, value=-1)


class EuclideanHead(SquaredEuclideanHead):
    """Minus the distance."""

    def __init__(self, points: Tensor) -> None:
        super().__init__(points)
        self.squares = _lengths(points).square().mT

    def scores(self, weights: Tensor) -> Tensor:
        self.squared_distances = self.squares.sub(super().scores(weights), alpha=2).clamp_min_(0)
        self.distances = self.squared_distances.sqrt()
        return -self.distances

    def gradient(self, weights: Tensor, slopes: Tensor) -> Tensor:
        # A distance has no slope at zero, where a one-shot prototype starts. Rounding blurs zero this far.
        is_apart = self.squared_distances > 1e-6 * self.squares
        return super().gradient(weights, torch.where(is_apart, slopes / self.distances, 0))


class CosineHead(Head):
    """The cosine, for points of unit length."""

    def scores(self, weights: Tensor) -> Tensor:
        self.lengths = _lengths(weights).clamp_min_(1e-12)
        self.cosines = torch.bmm(weights, self.points.mT).div_(self.lengths)
        return self.cosines

    def gradient(self, weights: Tensor, slopes: Tensor) -> Tensor:
        slopes = slopes / self.lengths
        along_weights = (slopes * self.cosines).sum(2, keepdim=True).div_(self.lengths)
        return torch.bmm(slopes, self.points).addcmul_(along_weights, weights, value=-1)


HEADS: dict[Distance, type[Head]] = {
    "cosine": CosineHead,
    "squared-euclidean": SquaredEuclideanHead,
    "euclidean": EuclideanHead,
}
