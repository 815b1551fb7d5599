from typing import Annotated, Literal

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from fsbench import Episodes, cosine_similarities, squared_distances
from fsbench_plugins.methods.parts.vectors import VectorMethod

Measure = Literal["sen", "sen_sum", "sen_cosine", "euclid", "sqeuclid", "cosine"]
# The gap between two norms is at most the distance, so the sum under the root can't turn negative above -1.
Epsilon = Annotated[float, Field(gt=-1)]


class SEN(VectorMethod):
    """SEN: prototypes, under a dissimilarity that also counts the gap between two embeddings' norms.

    It is √(‖z − c‖² + ε·(‖z‖ − ‖c‖)²). In training ε is positive for a query's own class and slightly negative for the
    others, which draws all embeddings to one norm without normalising them.
    """

    citation = (
        "Nguyen, Løkse, Wickstrøm, Kampffmeyer, Roverso and Jenssen. SEN: A Novel Feature Normalization "
        "Dissimilarity Measure for Prototypical Few-Shot Learning Networks. ECCV 2020."
    )

    train_metric: Measure = "sen"
    """In the loss. `sen_sum` adds two roots, and `sen_cosine` has the cosine distance in place of ‖z − c‖²."""
    test_metric: Measure = "sen"
    """In validation and testing."""
    alpha: PositiveFloat = 1.0
    """Multiplies the dissimilarities before the softmax. It matters in training only."""
    eps_pos: Epsilon = 1.0
    """In training, ε for the query's own class."""
    eps_neg: Epsilon = -1e-7
    """In training, ε for the other classes."""
    eps_test: Epsilon = 1.0
    """In testing, ε for all classes."""

    def predict(self, episodes: Episodes) -> Tensor:
        return -self.alpha * dissimilarities(self.test_metric, episodes.queries, episodes.prototypes, self.eps_test)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        epsilons = torch.where(one_hot(query_labels, episodes.ways).bool(), self.eps_pos, self.eps_neg)
        logits = -self.alpha * dissimilarities(self.train_metric, episodes.queries, episodes.prototypes, epsilons)
        return cross_entropy(logits.flatten(0, 1), query_labels.flatten())


def dissimilarities(measure: Measure, queries: Tensor, prototypes: Tensor, epsilon: Tensor | float) -> Tensor:
    """(episodes, queries, ways)"""
    is_angular = measure in ("cosine", "sen_cosine")
    apart = 1 - cosine_similarities(queries, prototypes) if is_angular else _squared_distances(queries, prototypes)
    if measure in ("cosine", "sqeuclid"):
        return apart
    if measure == "euclid":
        return _root(apart)
    norm_gaps = queries.norm(dim=2)[:, :, None] - prototypes.norm(dim=2)[:, None]
    if measure == "sen_sum":
        return _root(apart) + epsilon * norm_gaps.abs()
    return _root(apart + epsilon * norm_gaps.square())


def _squared_distances(queries: Tensor, prototypes: Tensor) -> Tensor:
    if not queries.requires_grad:
        return squared_distances(queries, prototypes)
    # Subtract first: near zero, the root's slope would magnify the rounding of an expanded square.
    return torch.cdist(queries, prototypes, compute_mode="donot_use_mm_for_euclid_dist").square()


def _root(values: Tensor) -> Tensor:
    """The slope at zero is infinite, and `sen_cosine` with a negative ε can go below."""
    return values.clamp_min(1e-12).sqrt()
