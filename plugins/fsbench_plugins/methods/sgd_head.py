from collections.abc import Iterator
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import pad

from fsbench import Episodes
from fsbench_plugins.methods.done import DONE

INFERENCES_PER_CLASS = 10_000


class SGDHead(DONE):
    """A linear head that is trained on the shots by plain SGD on the cross-entropy: the baseline of the DONE paper.

    Where classes are added, the old rows stay fixed and take part in the softmax. All trials train side by side.
    """

    batch_bytes = 64 * 2**20

    init: Literal["zeros", "done"] = "zeros"
    """The rows to start from. `reference` and `ties` are those of DONE."""
    lr: PositiveFloat | None = None
    """Defaults to the paper's: 0.01 with one shot, and 0.1 with more."""
    epochs: NonNegativeInt | None = None
    """Defaults to 10,000 divided by the shots."""
    batch_size: PositiveInt = 32

    @property
    def needs_classifier(self) -> bool:
        return self.init == "done"

    def new_rows(self, episodes: Episodes, adds: bool) -> tuple[Tensor, Tensor]:
        points = pad(episodes.support, (0, 1), value=1.0)  # The last weight is the bias.
        start = points.new_zeros(len(episodes), episodes.ways, points.shape[2])
        if self.init == "done":
            start[..., :-1], start[..., -1] = super().new_rows(episodes, adds)
        # What the scores are before any step. All the old rows count in the softmax as one more class.
        initial = start @ points.mT
        if adds:
            initial = torch.cat([initial, self.classifier.scores(episodes.support).logsumexp(2)[:, None]], dim=1)
        rows = start + self._change(episodes, points, initial)
        return rows[..., :-1], rows[..., -1]

    def _change(self, episodes: Episodes, points: Tensor, initial: Tensor) -> Tensor:
        """What training adds to the rows. Classes lie on the middle axis, where the softmax is quickest.

        Every step adds multiples of the shots. So unless they are many, it is enough to track those multiples, and
        a step takes one product with the shots' Gram matrix in place of two with the shots.
        """
        (count, images, dimensions), ways = points.shape, episodes.ways
        shots = images / ways
        lr = self.lr or (0.01 if shots <= 1 else 0.1)
        epochs = max(1, round(INFERENCES_PER_CLASS / shots)) if self.epochs is None else self.epochs
        by_gram = images <= 2 * dimensions
        basis = points @ points.mT if by_gram else points
        change, targets = points.new_zeros(count, ways, basis.shape[2]), episodes.support_one_hot.mT.contiguous()
        firsts = torch.arange(count, device=points.device)[:, None] * images

        for batch in self._batches(episodes, images, epochs):
            inputs = basis
            if batch is not None:
                inputs = basis.flatten(0, 1).index_select(0, (batch + firsts).flatten()).view(*batch.shape, -1)
            scores = _columns(initial, batch)
            scores[:, :ways] += change @ inputs.mT
            slopes, step = scores.softmax(1)[:, :ways] - _columns(targets, batch), -lr / scores.shape[2]
            if not by_gram:
                change.baddbmm_(slopes, inputs, alpha=step)
            elif batch is None:
                change.add_(slopes, alpha=step)
            else:
                change.scatter_add_(2, batch[:, None].expand_as(slopes), slopes.mul_(step))
        return change @ points if by_gram else change

    def _batches(self, episodes: Episodes, images: int, epochs: int) -> Iterator[Tensor | None]:
        """Each step's shots, as (episodes, batch). None stands for all of them."""
        for _ in range(epochs):
            if images <= self.batch_size:
                yield None
            else:
                yield from episodes.rand(images).argsort(dim=1, stable=True).split(self.batch_size, dim=1)


def _columns(table: Tensor, batch: Tensor | None) -> Tensor:
    """A copy of some of (episodes, classes, shots)."""
    return table.clone() if batch is None else table.gather(2, batch[:, None].expand(-1, table.shape[1], -1))
