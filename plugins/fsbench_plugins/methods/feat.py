from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from fsbench import Episodes, Method, squared_distances
from fsbench_plugins.methods.parts.attention import SetAttention


class FEAT(Method):
    """FEAT: the nearest prototype, after self-attention has adapted the prototypes to each other.

    Training adds a contrastive loss: the same attention runs within each class's support and queries, and every image
    should be nearest to the mean of its own class's output. The defaults are the authors' for Conv4 at one shot.
    """

    citation = "Ye, Hu, Zhan and Sha. Few-Shot Learning via Embedding Adaptation with Set-to-Set Functions. CVPR 2020."
    needs_training = True

    temperature: PositiveFloat = 64.0
    """Divides the squared distances. It matters in training only."""
    contrastive_temperature: PositiveFloat = 16.0
    """The same for the contrastive loss."""
    contrastive_weight: NonNegativeFloat = 1.0
    """The weight of the contrastive loss."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """On the attention's output, in training."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        return SetAttention(shape[0], self.dropout)

    def predict(self, episodes: Episodes) -> Tensor:
        return -squared_distances(episodes.queries, self.head(episodes.prototypes)) / self.temperature

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        loss = cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())
        return loss + self.contrastive_weight * self._contrastive_loss(episodes, query_labels)

    def _contrastive_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        features = torch.cat([episodes.support, episodes.queries], dim=1)
        labels = torch.cat([episodes.support_labels, query_labels], dim=1)
        members = one_hot(labels, episodes.ways).to(features.dtype).mT
        adapted = self.head(features, labels[:, :, None] == labels[:, None])
        centres = members @ adapted / members.sum(2, keepdim=True)
        scores = -squared_distances(features, centres) / self.contrastive_temperature
        return cross_entropy(scores.flatten(0, 1), labels.flatten())
