"""Moving the prototypes towards the queries that resemble them, as BD-CSPN and LaplacianShot do."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fsbench import Episodes


class Rectification:
    """Shifts the queries onto the support's mean, and puts each with the class whose prototype is nearest by cosine.

    `points` are the support and then the shifted queries. `cosines` and `members` are (episodes, ways, points).
    """

    def __init__(self, episodes: Episodes, most_queries: int | None = None) -> None:
        self.points, self.known = episodes.joined(), episodes.support_labels.shape[1]
        support, self.queries = self.points.tensor_split([self.known], dim=1)
        self.queries += support.mean(1, keepdim=True) - self.queries.mean(1, keepdim=True)
        self.lengths = torch.linalg.vector_norm(self.points, dim=2).clamp_min_(1e-12)[:, None]
        self.cosines = self.cosines_to(episodes.prototypes)

        of_queries = self.cosines[..., self.known :]
        joins = of_queries == of_queries.amax(1, keepdim=True)
        if most_queries is not None and most_queries < of_queries.shape[2]:
            surest = of_queries.where(joins, -2).topk(most_queries, sorted=False).values
            joins &= of_queries >= surest.amin(2, keepdim=True)
        self.members = torch.cat([episodes.support_one_hot.mT.bool(), joins], dim=2)

    def cosines_to(self, prototypes: Tensor) -> Tensor:
        return torch.bmm(normalize(prototypes, dim=2), self.points.mT).div_(self.lengths)

    def within_class(self, temperature: float) -> Tensor:
        """Prototypes that weigh their members by a softmax over those members."""
        return torch.bmm((temperature * self.cosines).where(self.members, -torch.inf).softmax(2), self.points)

    def across_classes(self, temperature: float) -> Tensor:
        """Prototypes that average their members, each shrunk by its probability of being in the class."""
        members = self.members.to(self.cosines.dtype)
        weights = (temperature * self.cosines).softmax(1).mul_(members).div_(members.sum(2, keepdim=True))
        return torch.bmm(weights, self.points)
