"""Matrix products, arranged to do the least work."""

from collections.abc import Callable

import torch
from torch import Tensor


def closeness(centres: Tensor, points: Tensor) -> Tensor:
    """Negative squared distances, up to a constant for each point: (episodes, centres, points).

    The constant changes neither a softmax nor a ranking, and leaving it out saves a pass over the points. Measuring
    from the middle of the centres keeps the precision when all features share a large offset.
    """
    middle = centres.mean(1, keepdim=True)
    spokes = centres - middle
    return torch.bmm(spokes, points.mT).mul_(2).sub_((spokes * (centres + middle)).sum(2, keepdim=True))


def chained(left: Tensor, right: Tensor) -> Callable[[Tensor], Tensor]:
    """The function `x @ left @ right`, for many calls. `left @ right` is formed once, if it is the smaller."""
    if left.shape[1] > 2 * left.shape[2]:
        return lambda rows: torch.bmm(torch.bmm(rows, left), right)
    product = left @ right
    return lambda rows: torch.bmm(rows, product)
