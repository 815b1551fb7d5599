from typing import Annotated, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from fsbench import Episodes, Method


class Embedding(Method):
    """A linear layer onto unit vectors, and the multi-similarity loss on them. Subclasses say what the labels are."""

    needs_training = True
    free_after_training: ClassVar[tuple[str, ...]] = ()

    dim: Annotated[int, Field(ge=2, le=65_536)] = 128
    """The embedding size."""
    alpha: PositiveFloat = 2.0
    """How sharply the loss picks out the least similar positives."""
    beta: PositiveFloat = 40.0
    """How sharply it picks out the most similar negatives."""
    threshold: float = 0.5
    """The similarity that positives are pushed above, and negatives below."""
    margin: NonNegativeFloat = 0.1
    """A pair counts unless it is this far clear of all the anchor's pairs of the other kind."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.ModuleDict:
        return nn.ModuleDict({"embedding": nn.Linear(shape[0], self.dim)})

    def retrieval_vectors(self, features: Tensor) -> Tensor:
        return normalize(self.head.get_submodule("embedding")(features), dim=-1)

    def predict(self, episodes: Episodes) -> Tensor:
        """On episodes, a query takes the class whose mean embedding has the highest cosine."""
        sums = episodes.support_one_hot.mT @ self.retrieval_vectors(episodes.support)
        return self.retrieval_vectors(episodes.queries) @ normalize(sums, dim=-1).mT

    def multi_similarity(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """Each anchor's loss, from (..., images, dim) and (..., images). It is 0 if mining leaves one kind empty."""
        similarities, is_same = embeddings @ embeddings.mT, labels[..., :, None] == labels[..., None, :]
        is_positive = is_same & ~torch.eye(labels.shape[-1], dtype=torch.bool, device=labels.device)
        with torch.no_grad():
            worst_positive = similarities.where(is_positive, torch.inf).amin(-1, keepdim=True)
            worst_negative = similarities.where(~is_same, -torch.inf).amax(-1, keepdim=True)
            positives = is_positive & (similarities < worst_negative + self.margin)
            negatives = ~is_same & (similarities > worst_positive - self.margin)
        excess = similarities - self.threshold
        losses = _soft_hinge(-excess, positives, self.alpha) + _soft_hinge(excess, negatives, self.beta)
        return losses * (positives.any(-1) & negatives.any(-1))


class MultiSimilarity(Embedding):
    """Supervised metric learning for retrieval, with the multi-similarity loss on the true labels.

    A batch is one training episode: `ways` classes with `shots` + `queries` images each.
    """

    citation = (
        "Wang, Han, Huang, Dong and Scott. "
        "Multi-Similarity Loss with General Pair Weighting for Deep Metric Learning. CVPR 2019."
    )

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        labels = torch.cat([episodes.support_labels, query_labels], dim=1)
        return self.multi_similarity(self.retrieval_vectors(episodes.joined()), labels).mean()


def _soft_hinge(values: Tensor, kept: Tensor, sharpness: float) -> Tensor:
    """ln(1 + Σ exp(sharpness · value)) / sharpness, over the values that are kept."""
    return pad((sharpness * values).where(kept, -torch.inf), (1, 0)).logsumexp(-1) / sharpness
