from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.vectors import VectorMethod


class SoftKMeans(VectorMethod):
    """Soft k-means: refine the prototypes with the queries as unlabelled images.

    Each step shares every query among the classes by a softmax over negative squared distances, and makes each
    prototype the mean of its support and its shares.
    """

    citation = (
        "Ren, Triantafillou, Ravi, Snell, Swersky, Tenenbaum, Larochelle and Zemel. "
        "Meta-Learning for Semi-Supervised Few-Shot Classification. ICLR 2018."
    )
    transductive = True

    steps: NonNegativeInt = 1
    """Refinements of the prototypes."""
    temperature: PositiveFloat = 1.0
    """Multiplies the distances before the softmax. 1 suits features trained as ProtoNet's; unit ones need more."""

    def shortest_length(self, dimensions: int) -> float:
        return 0.1 / self.temperature**0.5

    def predict(self, episodes: Episodes) -> Tensor:
        prototypes, queries = episodes.prototypes, episodes.queries
        shots = episodes.support_one_hot.sum(1)[..., None]
        support_sums = prototypes * shots
        for _ in range(self.steps):
            shares = (self.temperature * closeness(prototypes, queries)).softmax(1)
            prototypes = (support_sums + shares @ queries) / (shots + shares.sum(2, keepdim=True))
        return self.temperature * closeness(prototypes, queries).mT
