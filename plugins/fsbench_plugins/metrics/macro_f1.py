from torch import Tensor

from fsbench import Metric
from fsbench_plugins.metrics.counts import class_counts


class MacroF1(Metric):
    """The mean F1 of the classes that have queries or are predicted in an episode."""

    def score(self, scores: Tensor, labels: Tensor) -> Tensor:
        queries, predictions, hits = class_counts(scores, labels)
        return (2 * hits / (queries + predictions)).nanmean(1)
