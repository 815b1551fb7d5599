from torch import Tensor

from fsbench import Metric


class Accuracy(Metric):
    """The share of an episode's queries whose highest score is at their class."""

    def score(self, scores: Tensor, labels: Tensor) -> Tensor:
        return (scores.argmax(2) == labels).sum(1).cpu().double() / labels.shape[1]
