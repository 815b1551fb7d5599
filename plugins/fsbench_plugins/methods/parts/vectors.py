"""Preparing feature vectors, and refusing those of a size that a method can't work with."""

import torch
from torch import Tensor

from fsbench import FsbenchError, Method

# Within these, float32 holds the square of a length with room to spare.
SHORTEST, LONGEST = 1e-12, 1e12


class VectorMethod(Method):
    """A method on feature vectors that says so when their scale would leave it guessing."""

    def shortest_length(self, dimensions: int) -> float:
        """The mean length below which unnormalised features are lost among the method's own constants."""
        return 0.0

    def transform(self, features: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(features, dim=1, keepdim=True)
        # Judge test pools only: not a training batch, nor the two images that probe for leaks.
        if len(features) > 2 and not features.requires_grad:
            self._check_scale(features, float(lengths.mean()))
        return features / lengths.clamp_min(SHORTEST) if self.normalize else features

    def _check_scale(self, features: Tensor, length: float) -> None:
        if length > LONGEST or (length < SHORTEST and features.any()):
            raise FsbenchError(
                f"the largest feature is {float(features.abs().max()):.2g}, and float32 can't hold the distances "
                "between such vectors. Rescale the features to about 1."
            )
        if not self.normalize and 0 < length < (shortest := self.shortest_length(features.shape[1])):
            raise FsbenchError(
                f"the features' mean length is {length:.2g}, and with these parameters the method needs at least "
                f"{shortest:.2g}. Set `normalize: true`, or rescale the features."
            )


class CentredMethod(VectorMethod):
    """Subtracts the base classes' mean before normalising. The test pool's mean would be a leak, and is never used."""

    centre: bool = True
    """Subtract the base classes' mean, if there is a training split."""
    normalize: bool = True

    @property
    def looks_at_base(self) -> bool:
        return self.centre

    def observe_base(self, features: Tensor | None, labels: Tensor | None) -> None:
        self.mean = features.mean(0) if self.centre and features is not None else None
        if self.centre and features is None:
            self.note("not centred: there is no training split")

    def transform(self, features: Tensor) -> Tensor:
        mean = getattr(self, "mean", None)
        return super().transform(features if mean is None else features - mean)
