"""The metrics that the retrieval protocol brings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from fsbench.contracts.protocol import Scores
from fsbench.contracts.retrieval_metrics import ClusteringMetric, RankingMetric
from fsbench.episodes.sampler import Integers

Hits = NDArray[np.bool_]


class Recall(RankingMetric):
    """Whether any of the `k` nearest is of the query's class."""

    k: PositiveInt

    def depth(self, relevant: int) -> int:
        return self.k

    def score_rankings(self, hits: Hits, relevant: Integers) -> Scores:
        return np.array(hits.any(axis=1), dtype=np.float64)


class RPrecision(RankingMetric):
    """The share of the R nearest that are of the query's class, which has R other images."""

    def score_rankings(self, hits: Hits, relevant: Integers) -> Scores:
        return _first(hits, relevant).sum(axis=1) / relevant


class MapAtR(RankingMetric):
    """The precision at each hit among the R nearest, summed and divided by R."""

    citation = "Musgrave, Belongie and Lim. A Metric Learning Reality Check. ECCV 2020."

    def score_rankings(self, hits: Hits, relevant: Integers) -> Scores:
        hits = _first(hits, relevant)
        return (hits.cumsum(axis=1, dtype=np.int32) * hits) @ (1 / np.arange(1, hits.shape[1] + 1)) / relevant


class NMI(ClusteringMetric):
    """The mutual information of clusters and classes, over the mean of their entropies."""

    def score_clusters(self, clusters: Integers, labels: Integers) -> tuple[float, Scores]:
        sizes, members = np.bincount(labels), np.bincount(clusters)
        cells, counts = np.unique(labels * len(members) + clusters, return_counts=True)
        cell_class, cell_cluster = np.divmod(cells, len(members))
        # Each entropy is a function of a sum of n log n, of which a class's images make up a part.
        sums = [_n_log_n(each).sum() for each in (sizes, members, counts)]
        shrinkage = _n_log_n(members[cell_cluster]) - _n_log_n(members[cell_cluster] - counts)
        parts = _n_log_n(sizes), np.bincount(cell_class, shrinkage), np.bincount(cell_class, _n_log_n(counts))
        rests = (whole - part for whole, part in zip(sums, parts, strict=True))
        return float(_nmi(len(labels), *sums)), _nmi(len(labels) - sizes, *rests)


def _first(hits: Hits, counts: Integers) -> Hits:
    return hits & (np.arange(hits.shape[1]) < counts[:, None])


def _n_log_n(counts: Any) -> Scores:
    return counts * np.log(np.maximum(counts, 1))


def _nmi(images: Any, *sums: Any) -> Any:
    classes, clusters, joint = (np.log(images) - each / images for each in sums)
    return np.clip(2 * (classes + clusters - joint) / np.maximum(classes + clusters, 1e-9), 0, 1)
