"""Running a method on a pool for retrieval, and scoring what it finds."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Scores
from fsbench.contracts.retrieval_metrics import ClusteringMetric, RankingMetric
from fsbench.episodes.kernels import fastest_products
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError
from fsbench.hardware import batches_that_fit, seeded
from fsbench.retrieval.kmeans import k_means
from fsbench.retrieval.search import Gallery
from fsbench.retrieval.tally import depth_for, tally

INPUT_BYTES_AT_ONCE = 2**23


class Search:
    """A pool as a method would have it searched."""

    @torch.no_grad()
    def __init__(self, method: Method, features: Tensor, sizes: Sequence[int]) -> None:
        self.labels = np.arange(len(sizes)).repeat(sizes)
        if overrides(method, Method, "retrieval_vectors"):
            vectors = _row_by_row(
                lambda rows: method.retrieval_vectors(features[rows]), features, 1, "retrieval_vectors"
            )
        else:
            vectors = _unit(method.retrieval_vectors(features))
        self.gallery = Gallery(vectors, torch.as_tensor(self.labels, device=vectors.device))
        self.refined = _refined(method, features, vectors) if method.refines_with else None

    @property
    def vectors(self) -> Tensor:
        """What each image searches with."""
        return self.gallery.vectors if self.refined is None else self.refined

    def neighbours(self, depth: int) -> Iterator[Integers]:
        return (batch.cpu().numpy() for batch in self.gallery.nearest(depth, self.refined))


def score_retrieval(
    method: Method, features: Tensor, sizes: Sequence[int], metrics: Mapping[str, Metric], seed: int = 0
) -> dict[str, tuple[float, Scores]]:
    """For each metric: the score, and for each class the score without it."""
    rankings = {name: metric for name, metric in metrics.items() if isinstance(metric, RankingMetric)}
    clusterings = {name: metric for name, metric in metrics.items() if isinstance(metric, ClusteringMetric)}
    results, counts = {}, np.array(sizes)
    with fastest_products(features.is_cpu):
        search = Search(method, features, sizes)
        if rankings:
            results = tally(search.neighbours(depth_for(rankings.values(), counts)), counts, rankings)
        if clusterings:
            with seeded(seed, features.device):
                clusters = k_means(search.vectors, len(sizes)).cpu().numpy()
            results |= {name: metric.score_clusters(clusters, search.labels) for name, metric in clusterings.items()}
    return results


def _refined(method: Method, features: Tensor, vectors: Tensor) -> Tensor:
    # Each image is its own class here, so that the labels have no say in what the method is shown.
    unlabelled = Gallery(vectors, torch.arange(len(vectors), device=vectors.device))
    nearest = torch.cat(list(unlabelled.nearest(min(method.refines_with, len(vectors) - 1))))

    def refine(rows: Tensor) -> Tensor:
        return method.refine_queries(features[rows], features[nearest[rows]])

    refined = _row_by_row(refine, features, 1 + nearest.shape[1], "refine_queries")
    if refined.shape != vectors.shape:
        raise FsbenchError("`refine_queries` must return vectors as long as those of `retrieval_vectors`.")
    return refined


def _row_by_row(step: Callable[[Tensor], Tensor], features: Tensor, images_a_row: int, name: str) -> Tensor:
    """A method's unit vector for each row. It gets them shuffled, since the pool is in class order."""
    order = torch.randperm(len(features), generator=torch.Generator().manual_seed(0)).to(features.device)

    def checked(part: slice) -> Tensor:
        vectors = step(order[part])
        if not isinstance(vectors, Tensor) or vectors.ndim != 2 or len(vectors) != len(order[part]):
            raise FsbenchError(f"`{name}` must return one tensor, with a vector for each image.")
        if not vectors.isfinite().all():
            raise FsbenchError(f"`{name}` returned NaN or infinite vectors. Look for a division by zero.")
        return _unit(vectors.detach())

    size = max(8, INPUT_BYTES_AT_ONCE // (images_a_row * features[0].nbytes))
    vectors = torch.cat(list(batches_that_fit(checked, len(features), size)))
    if not torch.allclose(checked(slice(2)), vectors[:2], rtol=0, atol=1e-3):
        raise FsbenchError(
            f"`{name}` gives an image another vector beside other images, so it leaks the test pool. "
            "Take statistics in `observe_base`."
        )
    return vectors[order.argsort()]


def _unit(vectors: Tensor) -> Tensor:
    """Scaled twice, so that no square overflows or vanishes. A zero vector stays zero, and ties with all."""
    tiny = torch.finfo(torch.float32).tiny
    vectors = vectors.float()
    vectors = vectors / torch.linalg.vector_norm(vectors, torch.inf, dim=1, keepdim=True).clamp_min(tiny)
    return vectors.div_(torch.linalg.vector_norm(vectors, dim=1, keepdim=True).clamp_min(tiny))
