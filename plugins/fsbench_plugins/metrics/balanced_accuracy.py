from torch import Tensor

from fsbench import Metric
from fsbench_plugins.metrics.counts import class_counts


class BalancedAccuracy(Metric):
    """The mean recall of the classes that have queries in an episode. With even queries it equals accuracy."""

    def score(self, scores: Tensor, labels: Tensor) -> Tensor:
        queries, _, hits = class_counts(scores, labels)
        return (hits / queries).nanmean(1)
