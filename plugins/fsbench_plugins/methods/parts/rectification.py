"""Moving the prototypes towards the queries that resemble them, as BD-CSPN and LaplacianShot do."""

import torch
from torch import Tensor

from fsbench import Episodes, cosine_similarities


class Rectification:
    """Shifts the queries onto the support's mean, and puts each with the class whose prototype is nearest by cosine.

    `cosines` and `members` are (episodes, ways, support + queries).
    """

    def __init__(self, episodes: Episodes, most_queries: int | None = None) -> None:
        self.support, queries = episodes.support, episodes.queries
        self.queries = queries + (self.support.mean(1, keepdim=True) - queries.mean(1, keepdim=True))
        of_support = cosine_similarities(self.support, episodes.prototypes).mT
        of_queries = cosine_similarities(self.queries, episodes.prototypes).mT

        joins = of_queries == of_queries.amax(1, keepdim=True)
        if most_queries is not None and most_queries < queries.shape[1]:
            surest = of_queries.where(joins, -2).topk(most_queries, sorted=False).values
            joins &= of_queries >= surest.amin(2, keepdim=True)
        self.cosines = torch.cat([of_support, of_queries], dim=2)
        self.members = torch.cat([episodes.support_one_hot.mT.bool(), joins], dim=2)

    def within_class(self, temperature: float) -> Tensor:
        """Prototypes that weigh their members by a softmax over those members."""
        return self._weighted_sums((temperature * self.cosines).where(self.members, -torch.inf).softmax(2))

    def across_classes(self, temperature: float) -> Tensor:
        """Prototypes that average their members, each shrunk by its probability of being in the class."""
        weights = (temperature * self.cosines).softmax(1) * self.members
        return self._weighted_sums(weights / self.members.sum(2, keepdim=True))

    def _weighted_sums(self, weights: Tensor) -> Tensor:
        known = self.support.shape[1]
        return (weights[..., :known] @ self.support).add_(weights[..., known:] @ self.queries)
