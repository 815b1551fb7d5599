from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from fsbench import Metric


class TopK(Metric):
    """The share of an episode's queries whose class is among their `k` highest scores. Boards call it `top-5`, say."""

    k: Annotated[int, Field(ge=1)]
    """How many guesses a query gets. With `k` at or above the ways, every method scores 100%."""

    def score(self, scores: Tensor, labels: Tensor) -> Tensor:
        own = scores.gather(2, labels[..., None])
        # Ties go to the lower label, as in accuracy, so that equal scores never make more than k guesses.
        is_earlier = torch.arange(scores.shape[2], device=scores.device) < labels[..., None]
        ahead = torch.where(is_earlier, scores >= own, scores > own).sum(2)
        return (ahead < self.k).sum(1).cpu().double() / labels.shape[1]
