from collections.abc import Iterator

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize, pad

from fsbench import Episodes
from fsbench_plugins.methods.parts.vectors import VectorMethod

MOMENTUM = 0.9  # The dampening is the same, so the velocity is a running mean of the gradients.
RANDOM_ROW_LENGTH = 3**-0.5  # Of a new `nn.Linear`, whatever its width.


class Baseline(VectorMethod):
    """Baseline: a new linear head, trained on the support by SGD.

    The head starts from zero. SGD never takes it out of the support's span, so it is trained in a basis of that span,
    which has far fewer dimensions than the features.
    """

    citation = "Chen, Liu, Kira, Wang and Huang. A Closer Look at Few-shot Classification. ICLR 2019."
    batch_bytes = 128 * 2**20

    steps: PositiveInt = 100
    """Passes over the support."""
    batch_size: PositiveInt | None = None
    """Support images in each update: by default all. The paper's 4 fails on features that point much the same way."""
    lr: PositiveFloat = 0.01
    """SGD's learning rate."""
    weight_decay: NonNegativeFloat = 0.001

    def shortest_length(self, dimensions: int) -> float:
        return 0.5

    def predict(self, episodes: Episodes) -> Tensor:
        basis, coordinates = torch.linalg.qr(episodes.support.mT)
        points = pad(coordinates.mT, (0, 1), value=1)  # The bias is the weight of this constant.
        head = self.train(episodes, points, points.new_zeros(len(episodes), episodes.ways, points.shape[2]))
        return (head[..., :-1] @ basis.mT @ episodes.queries.mT + head[..., -1:]).mT

    def gradient(self, head: Tensor, points: Tensor, labels: Tensor) -> Tensor:
        """The gradient of the mean cross-entropy on one batch."""
        return torch.bmm(cross_entropy_slopes(torch.bmm(head, points.mT), labels), points)

    def train(self, episodes: Episodes, points: Tensor, head: Tensor) -> Tensor:
        velocity = None
        for batch, labels in self.batches(episodes, points):
            gradient = self.gradient(head, batch, labels).add_(head, alpha=self.weight_decay)
            velocity = gradient if velocity is None else velocity.lerp_(gradient, 1 - MOMENTUM)
            head.sub_(velocity, alpha=self.lr)
        return head

    def batches(self, episodes: Episodes, points: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Points (episodes, batch, d) and their one-hot labels (episodes, ways, batch), shuffled for each pass."""
        each = torch.arange(len(episodes), device=points.device)[:, None]
        for _ in range(self.steps):
            if self.batch_size is None:
                yield points, episodes.support_one_hot.mT
                continue
            order = episodes.rand(points.shape[1]).argsort(stable=True)
            for rows in order.split(self.batch_size, dim=1):
                yield points[each, rows], episodes.support_one_hot[each, rows].mT


class BaselinePlusPlus(Baseline):
    """Baseline++: a new cosine head, trained on the support by SGD.

    As in the authors' code, each class learns a gain beside its direction. Theirs starts at random, nearly at right
    angles to the features. Ours starts exactly so: on features that point much the same way, the noise drowns the rest.
    """

    temperature: PositiveFloat | None = None
    """Multiplies the scores. By default the authors' choice: 2, or 10 beyond 200 ways."""

    def shortest_length(self, dimensions: int) -> float:
        return 0.0

    def predict(self, episodes: Episodes) -> Tensor:
        basis, coordinates = torch.linalg.qr(normalize(episodes.support, dim=2).mT)
        points = pad(coordinates.mT, (0, 1))  # One more axis, at right angles to all the features.
        start = pad(points.new_zeros(len(episodes), episodes.ways, basis.shape[2]), (0, 2), value=RANDOM_ROW_LENGTH)
        directions, gains = self.train(episodes, points, start).tensor_split([-1], dim=2)
        weights = self.temperature_for(episodes.ways) * gains * normalize(directions, dim=2)
        return (weights[..., :-1] @ basis.mT @ normalize(episodes.queries, dim=2).mT).mT

    def gradient(self, head: Tensor, points: Tensor, labels: Tensor) -> Tensor:
        temperature, directions, gains = self.temperature_for(head.shape[1]), head[..., :-1], head[..., -1:]
        lengths = torch.linalg.vector_norm(directions, dim=2, keepdim=True)
        units = directions / lengths
        cosines = torch.bmm(units, points.mT)
        slopes = temperature * cross_entropy_slopes(temperature * gains * cosines, labels)
        of_gains = (slopes * cosines).sum(2, keepdim=True)
        of_directions = torch.bmm(slopes, points).addcmul_(of_gains, units, value=-1).mul_(gains / lengths)
        return torch.cat([of_directions, of_gains], dim=2)

    def temperature_for(self, ways: int) -> float:
        return self.temperature or (2 if ways <= 200 else 10)


def cross_entropy_slopes(scores: Tensor, labels: Tensor) -> Tensor:
    return scores.softmax(1).sub_(labels).div_(scores.shape[2])
