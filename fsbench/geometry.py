"""Batched distances that many methods share."""

import torch
from torch import Tensor
from torch.nn.functional import normalize


def squared_distances(points: Tensor, centres: Tensor) -> Tensor:
    """Squared Euclidean distances: (..., points, d) and (..., centres, d) give (..., points, centres)."""
    # Expanding the square would lose the distances in any large offset that the vectors share.
    middle = centres.detach().mean(-2, keepdim=True)
    points, centres = points - middle, centres - middle
    # Few centres on the left is the faster product, by half.
    products = (centres @ points.mT).mT
    point_norms, centre_norms = (torch.linalg.vector_norm(side, dim=-1).square() for side in (points, centres))
    return (point_norms[..., None] - 2 * products + centre_norms[..., None, :]).clamp_min(0)


def cosine_similarities(points: Tensor, centres: Tensor) -> Tensor:
    """Cosines: (..., points, d) and (..., centres, d) give (..., points, centres). A zero vector gives 0."""
    products = (normalize(centres, dim=-1) @ points.mT).mT
    return products / torch.linalg.vector_norm(points, dim=-1, keepdim=True).clamp_min(1e-12)
