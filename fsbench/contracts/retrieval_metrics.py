"""What a metric of the retrieval protocol implements. Boards load these, so they work on NumPy arrays."""

import numpy as np
from numpy.typing import NDArray

from fsbench.contracts.metric import Metric


class RankingMetric(Metric):
    """A score for each query, from which of its nearest neighbours are of its class."""

    family = "retrieval"

    def depth(self, relevant: int) -> int:
        """How many neighbours it reads for a query whose class has `relevant` other images."""
        return relevant

    def score_rankings(self, hits: NDArray[np.bool_], relevant: NDArray[np.int64]) -> NDArray[np.float64]:
        """From (queries, neighbours), nearest first, and each query's `relevant`, give (queries,) in [0, 1].

        There are as many neighbours as the largest class needs, unless the images run out first.
        """
        raise NotImplementedError


class ClusteringMetric(Metric):
    """A score for how well k-means, with a cluster for each class, finds the classes."""

    family = "retrieval"

    def score_clusters(
        self, clusters: NDArray[np.int64], labels: NDArray[np.int64]
    ) -> tuple[float, NDArray[np.float64]]:
        """From each image's cluster and class, give the score, and for each class the score without its images."""
        raise NotImplementedError
