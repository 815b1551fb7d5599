import math
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import conv2d, cross_entropy, mse_loss, one_hot

from fsbench import Episodes, Method
from fsbench_plugins.methods.parts.query_blocks import query_blocks

FIRST_LOGIT = math.log(1 / 4)  # One pair in five matches.


class RelationNetwork(Method):
    """Relation Network: a small convolutional network learns to compare a query's feature map with a class's.

    A class's map is the mean of its support, where the paper has the sum, so that one network serves any shots.
    At test time its batch norm uses the statistics from training, so a query's scores are its own.
    """

    citation = (
        "Sung, Yang, Zhang, Xiang, Torr and Hospedales. "
        "Learning to Compare: Relation Network for Few-Shot Learning. CVPR 2018."
    )
    inputs = "maps"
    needs_training = True
    free_after_training = ("normalize", "loss")
    batch_bytes = 2 * 2**20

    width: PositiveInt = 64
    """Channels in the relation module's two blocks."""
    hidden: PositiveInt = 8
    """Units in its hidden layer."""
    loss: Literal["mse", "cross-entropy"] = "mse"
    """The paper regresses each pair's sigmoid on 0 or 1. "cross-entropy" is a softmax over the classes."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        return RelationModule(shape, self.width, self.hidden)

    def predict(self, episodes: Episodes) -> Tensor:
        # Scores are taken before the sigmoid, which would round the best ones to a tie.
        return self.head(episodes.prototypes, episodes.queries)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        scores, labels = self.predict(episodes).flatten(0, 1), query_labels.flatten()
        if self.loss == "mse":
            return mse_loss(scores.sigmoid(), one_hot(labels, episodes.ways).to(scores.dtype))
        return cross_entropy(scores, labels)


class RelationModule(nn.Module):
    """Two convolutional blocks and two linear layers, on a class's and a query's maps stacked along the channels."""

    def __init__(self, shape: tuple[int, ...], width: int, hidden: int) -> None:
        super().__init__()
        channels, *sides = shape
        features = width * math.prod(math.ceil(side / 4) for side in sides)
        inner, output = nn.Linear(features, hidden), nn.Linear(hidden, 1)
        # Most pairs don't match. If the few hidden units have to learn that first, they can all die doing so.
        nn.init.ones_(inner.bias)
        nn.init.zeros_(output.weight)
        nn.init.constant_(output.bias, FIRST_LOGIT)
        self.first = nn.Conv2d(2 * channels, width, 3, padding=1, bias=False)
        # Padding, and pooling that rounds up, let maps of any size through.
        self.rest = nn.Sequential(
            *(nn.BatchNorm2d(width), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
            nn.Conv2d(width, width, 3, padding=1, bias=False),
            *(nn.BatchNorm2d(width), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
            *(nn.Flatten(), inner, nn.ReLU(), output),
        )

    def forward(self, classes: Tensor, queries: Tensor) -> Tensor:
        # Convolving a stacked pair is adding the convolutions of its halves, so each map is convolved once.
        classes, queries = map(convolved, (classes, queries), self.first.weight.chunk(2, dim=1))
        # In training, batch norm must see all the pairs at once.
        blocks = (queries,) if self.training else query_blocks(queries, classes[0].numel())
        return torch.cat([self._relate(classes, block) for block in blocks], dim=1)

    def _relate(self, classes: Tensor, queries: Tensor) -> Tensor:
        pairs = queries[:, :, None] + classes[:, None]
        return self.rest(pairs.flatten(0, 2).movedim(3, 1)).view(pairs.shape[:3])


def convolved(maps: Tensor, weight: Tensor) -> Tensor:
    """(episodes, images, height, width, channels): the pairs then have their channels last, which is faster."""
    return conv2d(maps.flatten(0, 1), weight, padding=1).movedim(1, 3).contiguous().unflatten(0, maps.shape[:2])
