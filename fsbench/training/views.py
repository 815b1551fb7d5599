"""Cached features that stand in for images, when the backbone is frozen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.embedding import Images


@dataclass(frozen=True)
class Stacked:
    """Reads as one array (rows, views, ...) of several that have a view each."""

    views: Sequence[Any]

    def __len__(self) -> int:
        return len(self.views[0])

    def __getitem__(self, rows: Any) -> Any:
        return np.stack([view[rows] for view in self.views], axis=1)


class Views(Images):
    """Its array is (rows, views, ...), with the plain view first."""

    def batch(self, rows: Any, augment: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """The plain features or, to augment, any view of each row. A row that comes again gets its next view."""
        views = super().batch(rows)
        if augment is None:
            return views[:, 0].contiguous()
        _, image = torch.as_tensor(rows).unique(return_inverse=True)
        turns = torch.randint(views.shape[1], (len(views),))[image] + image.argsort(stable=True).argsort()
        return views[torch.arange(len(views)), turns % views.shape[1]]
