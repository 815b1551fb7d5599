"""Ridge regression on a batch of episodes."""

from collections.abc import Callable

import torch
from torch import Tensor

from fsbench_plugins.methods.parts.products import chained


class RidgeRegression:
    """Solved once for the `points`, and then cheap for any targets (episodes, ways, points). The intercept is free."""

    def __init__(self, points: Tensor, penalty: float) -> None:
        # Near-duplicate images make the matrix too nearly singular for float32, which is all that MPS has.
        exact = points if points.is_mps else points.double()
        mean = exact.mean(1, keepdim=True)
        exact = exact - mean
        is_wide = exact.shape[1] <= exact.shape[2]  # Then the Woodbury identity gives the smaller matrix.
        rows = exact if is_wide else exact.mT
        gram = rows @ rows.mT
        diagonal = gram.diagonal(dim1=1, dim2=2)
        # A penalty near the matrix's rounding error would leave it singular.
        diagonal += (torch.finfo(gram.dtype).eps ** 0.5 * diagonal.sum(1, keepdim=True)).clamp_min(penalty)
        solution = torch.linalg.solve_ex(gram, rows).result
        self.mean, self.points = mean.to(points), exact.to(points)
        self.solution = (solution if is_wide else solution.mT).to(points)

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
