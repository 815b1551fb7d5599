"""K-means on any device, quick even with ten thousand clusters."""

import math

import torch
from torch import Tensor

from fsbench.errors import FsbenchError

SEEDING_ROUNDS = 128
DISTANCES_AT_ONCE = 2**21


@torch.no_grad()
def k_means(points: Tensor, clusters: int, iterations: int = 30) -> Tensor:
    """Each point's cluster, by Lloyd's algorithm from k-means++ seeds. It draws from torch's global generator."""
    if clusters > len(points):
        raise FsbenchError(f"{clusters:,} clusters need as many points, and there are {len(points):,}. Ask for fewer.")
    centres = _seeds(points, clusters)
    assigned = _nearest_centres(points, centres)[1]
    for _ in range(iterations):
        sizes = assigned.bincount(minlength=clusters)[:, None]
        centres = torch.where(sizes > 0, torch.zeros_like(centres).index_add_(0, assigned, points) / sizes, centres)
        before, assigned = assigned, _nearest_centres(points, centres)[1]
        if torch.equal(before, assigned):
            break
    return assigned


def _seeds(points: Tensor, clusters: int) -> Tensor:
    """Points drawn by their squared distance to those drawn before. Many clusters are drawn several at a time."""
    lengths, seeds = points.square().sum(1), list[Tensor]()
    distances = torch.full_like(lengths, math.inf)
    for places in torch.arange(clusters).tensor_split(min(clusters, SEEDING_ROUNDS)):
        weights = distances.clamp_min(1e-20).cpu() if seeds else torch.ones(len(points))
        seeds.append(points[weights.multinomial(len(places))])
        distances = distances.minimum(lengths + _nearest_centres(points, seeds[-1])[0])
    return torch.cat(seeds)


def _nearest_centres(points: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """For each point: its squared distance to the nearest centre, less its own squared length, and that centre."""
    lengths, parts = centres.square().sum(1), points.split(max(1, DISTANCES_AT_ONCE // len(centres)))
    distances, numbers = zip(*(torch.addmm(lengths, part, centres.T, alpha=-2).min(1) for part in parts), strict=True)
    return torch.cat(distances), torch.cat(numbers)
