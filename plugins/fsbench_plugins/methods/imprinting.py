from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fsbench import ClassAdder, Classifier, Episodes


class Imprinting(ClassAdder):
    """Weight imprinting: a class's row is the mean of its normalised shots, normalised again.

    The rule is meant for a cosine classifier. To make any other into one, its rows are normalised and its biases
    dropped, which can change its answers before a class is added. An image's length changes none of them.
    """

    citation = "Qi, Brown and Lowe. Low-Shot Learning with Imprinted Weights. CVPR 2018."

    cosine: bool = True
    """With false the old rows stay as they are, and the new ones get their mean length and their median bias."""

    @property
    def needs_classifier(self) -> bool:
        return not self.cosine

    def new_rows(self, episodes: Episodes, adds: bool) -> tuple[Tensor, Tensor]:
        # Dividing the labels by the shots' lengths normalises the shots, without a copy of them.
        shares = episodes.support_one_hot / episodes.support.norm(dim=2, keepdim=True).clamp_min(1e-12)
        rows = normalize(shares.mT @ episodes.support, dim=2)
        if self.cosine:
            return rows, rows.new_zeros(rows.shape[:2])
        old = self.classifier
        return rows * old.weight.norm(dim=1).mean(), old.bias.quantile(0.5).expand(rows.shape[:2])

    def old_rows(self) -> Classifier:
        old = self.classifier
        return (
            replace(old, weight=normalize(old.weight, dim=1), bias=torch.zeros_like(old.bias)) if self.cosine else old
        )
