"""Ridge regression on a batch of episodes."""

from collections.abc import Callable

import torch
from torch import Tensor

from fsbench_plugins.methods.parts.products import chained


class RidgeRegression:
    """Solved once for the `points`, and then cheap for any targets (episodes, ways, points). The intercept is free."""

    def __init__(self, points: Tensor, penalty: float) -> None:
        self.mean = points.mean(1, keepdim=True)
        self.points = points = points - self.mean
        is_wide = points.shape[1] <= points.shape[2]  # Then the Woodbury identity gives the smaller matrix.
        gram = points @ points.mT if is_wide else points.mT @ points
        diagonal = gram.diagonal(dim1=1, dim2=2)
        # A penalty below the matrix's rounding error would leave it singular.
        diagonal += (1e-6 * diagonal.sum(1, keepdim=True)).clamp_min(penalty)
        inverse = torch.linalg.inv_ex(gram).inverse
        self.solution = inverse @ points if is_wide else points @ inverse

    def predict(self, targets: Tensor, queries: Tensor) -> Tensor:
        """(episodes, ways, queries)"""
        level = targets.mean(2, keepdim=True)
        weights = (targets - level) @ self.solution
        return (weights @ queries.mT).add_(level - (weights * self.mean).sum(2, keepdim=True))

    def smoother(self) -> Callable[[Tensor], Tensor]:
        """The function from targets to the fitted values at the points, for many calls."""
        fit_centred = chained(self.solution, self.points.mT)

        def fit(targets: Tensor) -> Tensor:
            level = targets.mean(2, keepdim=True)
            return fit_centred(targets - level).add_(level)

        return fit
