"""From neighbour lists to each metric's score, and to what it would be without each class."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from fsbench.contracts.protocol import Scores
from fsbench.contracts.retrieval_metrics import RankingMetric
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError
from fsbench.retrieval.metrics import Hits

# A query is scored again without each of this many wrong classes, nearest first. The rest matter little.
RIVALS = 8


def depth_for(metrics: Iterable[RankingMetric], sizes: Integers) -> int:
    """How many neighbours the metrics read, even after the largest class is taken out of a list."""
    largest = int(sizes.max())
    return min(max(metric.depth(largest - 1) for metric in metrics) + largest, int(sizes.sum()) - 1)


def tally(
    neighbours: Iterable[Integers], sizes: Integers, metrics: Mapping[str, RankingMetric]
) -> dict[str, tuple[float, Scores]]:
    """For each metric: the mean over the queries, and for each class the mean if its images were neither queries nor
    in the gallery. `neighbours` are consecutive batches of (queries, depth).
    """
    labels = np.arange(len(sizes)).repeat(sizes)
    depths = {name: metric.depth(int(sizes.max()) - 1) for name, metric in metrics.items()}
    sums, gains = ({name: np.zeros(len(sizes)) for name in metrics} for _ in range(2))

    def score(name: str, hits: Hits, classes: Integers) -> Scores:
        values = metrics[name].score_rankings(hits[:, : depths[name]], sizes[classes].astype(np.int64) - 1)
        if not isinstance(values, np.ndarray) or values.shape != classes.shape or not np.isfinite(values).all():
            raise FsbenchError(f"the metric '{name}' must return an array with a finite number for each query.")
        return values.astype(np.float64, copy=False)

    done = 0
    for batch in neighbours:
        own, found = labels[done : (done := done + len(batch))], labels.astype(np.int32)[batch]
        hits = found == own[:, None]
        scores = {name: score(name, hits, own) for name in metrics}
        for name in metrics:
            np.add.at(sums[name], own, scores[name])
        for queries, rivals, relieved in _without_rivals(found, hits, max(depths.values())):
            for name in metrics:
                np.add.at(gains[name], rivals, score(name, relieved, own[queries]) - scores[name][queries])
    totals = {name: sums[name].sum() for name in metrics}
    return {
        name: (total / len(labels), (total - sums[name] + gains[name]) / (len(labels) - sizes))
        for name, total in totals.items()
    }


def _without_rivals(found: Integers, hits: Hits, depth: int) -> Iterator[tuple[Integers, Integers, Hits]]:
    """In turns: some queries, a wrong class in each one's list, and their first `depth` hits without that class."""
    # A wrong image matters only if it is read, and is ahead of a hit.
    waiting = (~hits & np.logical_or.accumulate(hits[:, ::-1], axis=1)[:, ::-1])[:, :depth]
    rows, places = hits.nonzero()
    for _ in range(RIVALS):
        if not len(queries := np.flatnonzero(waiting.any(axis=1))):
            return
        rivals = found[np.arange(len(found)), waiting.argmax(axis=1)]
        gone = found == rivals[:, None]
        waiting &= ~gone[:, :depth]
        relieved = np.zeros_like(hits)
        relieved[rows, places - gone.cumsum(axis=1, dtype=np.int32)[rows, places]] = True
        yield queries, rivals[queries], relieved[queries, :depth]
