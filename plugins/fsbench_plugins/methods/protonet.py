from pydantic import PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy

from fsbench import Episodes
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.vectors import VectorMethod


class ProtoNet(VectorMethod):
    """Prototypical Networks: the nearest class mean, by Euclidean distance.

    A class's prototype is the mean of its support. Training minimises the cross-entropy of a softmax over the negative
    squared distances from each query to the prototypes.
    """

    citation = "Snell, Swersky and Zemel. Prototypical Networks for Few-shot Learning. NeurIPS 2017."

    scale: PositiveFloat = 1.0
    """Multiplies the distances before the softmax. It matters in training only."""

    def predict(self, episodes: Episodes) -> Tensor:
        return self.scale * closeness(episodes.prototypes, episodes.queries).mT

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        return cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())
