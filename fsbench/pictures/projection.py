"""Features on a plane."""

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE
from torch import Tensor

from fsbench.errors import FsbenchError

MAX_POINTS = 20_000
PERPLEXITY = 30


def tsne(features: Tensor) -> NDArray[np.float32]:
    """(points, 2). The same features give the same picture."""
    points = features.flatten(1).float().cpu().numpy()
    if len(points) > MAX_POINTS:
        raise FsbenchError(f"a t-SNE picture may hold {MAX_POINTS:,} images, and this has {len(points):,}. Show fewer.")
    # The usual start, from two principal components, needs two that aren't zero.
    start = "pca" if points.shape[1] > 1 and np.ptp(points, axis=0).any() else "random"
    return TSNE(perplexity=min(PERPLEXITY, len(points) / 4), init=start, random_state=0).fit_transform(points)
