from typing import Literal

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.rectification import Rectification
from fsbench_plugins.methods.parts.vectors import CentredMethod

QUERIES_AT_ONCE = 512  # Keeps the search for neighbours from holding all pairs of a large episode.


class LaplacianShot(CentredMethod):
    """LaplacianShot: the nearest prototype, with each query drawn to the classes of its nearest queries.

    Features are centred and normalised as in SimpleShot, and the prototypes are rectified with the queries. Each step
    scores a query by its closeness to the prototypes plus its neighbours' soft assignments from the step before.
    """

    citation = "Ziko, Dolz, Granger and Ben Ayed. Laplacian Regularized Few-Shot Learning. ICML 2020."
    transductive = True

    steps: NonNegativeInt = 20
    """Updates of the soft assignments."""
    neighbours: PositiveInt = 3
    """The size of a query's neighbourhood. As in the authors' code it counts the query itself, which has no vote."""
    regularization: NonNegativeFloat = 1.0
    """The weight of a neighbour's vote: the paper's lambda, which it tunes from 0.1 to 1.5 on validation classes."""
    rectification: Literal["auto", "across-classes", "within-class", "none"] = "auto"
    """What the softmax that weighs a prototype's images runs over. The authors' is across classes, which shrinks the
    prototypes towards the origin. So `auto` takes that for centred features, and otherwise BD-CSPN's and EasyFSL's."""
    temperature: PositiveFloat = 10.0
    """Multiplies the cosines in that softmax. EasyFSL's is 1."""
    classify_shifted: bool = True
    """Classify the shifted queries. EasyFSL shifts them only to rectify the prototypes."""

    def shortest_length(self, dimensions: int) -> float:
        return 0.1 * self.regularization**0.5

    def predict(self, episodes: Episodes) -> Tensor:
        prototypes, queries = self.prototypes_and_queries(episodes)
        scores = own_scores = closeness(prototypes, queries)
        voters = [row.expand_as(scores) for row in nearest_others(queries, self.neighbours - 1)]
        for _ in range(self.steps):
            assignments, scores = scores.softmax(1), own_scores
            for voter in voters:
                scores = scores.add(assignments.gather(2, voter), alpha=self.regularization)
        return scores.mT

    def prototypes_and_queries(self, episodes: Episodes) -> tuple[Tensor, Tensor]:
        if self.rectification == "none":
            return episodes.prototypes, episodes.queries
        rectified = Rectification(episodes)
        is_centred = getattr(self, "mean", None) is not None
        is_across = self.rectification == "across-classes" or (self.rectification == "auto" and is_centred)
        weigh = rectified.across_classes if is_across else rectified.within_class
        return weigh(self.temperature), rectified.queries.contiguous() if self.classify_shifted else episodes.queries


def nearest_others(points: Tensor, count: int) -> Tensor:
    """The positions of each point's nearest other points: (count, episodes, 1, points)."""
    episodes, size, _ = points.shape
    nearest = points.new_empty(min(count, size - 1), episodes, 1, size, dtype=torch.long)
    squares = torch.linalg.vector_norm(points, dim=2).square()[:, None]
    for start in range(0, size, QUERIES_AT_ONCE):
        block = slice(start, start + QUERIES_AT_ONCE)
        nearness = torch.bmm(points[:, block], points.mT).sub_(squares, alpha=0.5)
        nearness.diagonal(start, 1, 2).fill_(-torch.inf)
        for rank in nearest:  # For a few neighbours, this is several times as fast as `topk`.
            found = nearness.max(2, keepdim=True).indices
            rank[..., block] = found.mT
            nearness.scatter_(2, found, -torch.inf)
    return nearest
