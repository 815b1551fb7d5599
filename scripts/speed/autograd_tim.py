"""TIM as one would first batch it, to see what the written-out gradients gain."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.special import entr

from fsbench import Episodes
from fsbench_plugins.methods.tim import TIM


class AutogradTIM(TIM):
    """The paper's TIM-GD with autograd and `torch.optim.Adam`, in the same harness and batches."""

    @torch.enable_grad()
    def tuned_weights(self, episodes: Episodes) -> Tensor:
        weights = episodes.prototypes.clone().requires_grad_()
        optimizer = torch.optim.Adam([weights], lr=self.lr)

        def logits(points: Tensor) -> Tensor:
            return self.temperature * (points @ weights.mT - weights.square().sum(2)[:, None] / 2)

        for _ in range(self.steps):
            fit = cross_entropy(logits(episodes.support).mT, episodes.support_labels, reduction="none").mean(1)
            probabilities = logits(episodes.queries).softmax(2)
            losses = (
                self.cross_entropy_weight * fit
                + self.conditional_entropy_weight * entr(probabilities).sum(2).mean(1)
                - self.marginal_entropy_weight * entr(probabilities.mean(1)).sum(1)
            )
            optimizer.zero_grad()
            losses.sum().backward()
            optimizer.step()
        return weights.detach()
