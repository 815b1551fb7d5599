"""Relative orders: for an anchor and a group of images, which of each two is the closer one.

An order matrix is (anchors, group, group), and is positive at [n, m] if n is closer than m.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize


class OrderNetwork(nn.Module):
    """Predicts orders from backbone features. It rates each image's closeness, so its matrices are antisymmetric."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.closeness = nn.Sequential(nn.Linear(2 * width, hidden), nn.ReLU(), nn.Linear(hidden, 1, bias=False))

    def forward(self, anchors: Tensor, groups: Tensor) -> Tensor:
        """From (anchors, width) and (anchors, group, width)."""
        anchors, groups = normalize(anchors, dim=-1)[:, None], normalize(groups, dim=-1)
        pairs = torch.cat([anchors * groups, (anchors - groups).abs()], dim=-1)
        return differences(self.closeness(pairs).squeeze(-1)).tanh()


def differences(values: Tensor) -> Tensor:
    """[..., n, m] is value n minus value m."""
    return values[..., :, None] - values[..., None, :]


def orders_of(tiers: Tensor) -> Tensor:
    """The reliable orders: a lower tier is closer, and nothing is known within a tier."""
    return -differences(tiers).sign()


def distances(anchors: Tensor, groups: Tensor) -> Tensor:
    return (anchors[:, None] - groups).square().sum(-1).clamp_min(1e-12).sqrt()


def relative_order_loss(predicted: Tensor, distances: Tensor, kappa: float) -> Tensor:
    """L_ROC for each anchor: distances must follow the predicted orders."""
    return (predicted.detach().relu() * (kappa * differences(distances)).exp()).mean((-2, -1))


def metric_order_loss(predicted: Tensor, distances: Tensor) -> Tensor:
    """L_MOC for each anchor: predictions must follow clear gaps in distance."""
    gaps = (-differences(distances.detach())).relu()
    return (gaps * gaps.log1p() * (1 - predicted)).mean((-2, -1))


def order_loss(predicted: Tensor, orders: Tensor) -> Tensor:
    """L_O for each anchor: predictions must match the reliable orders."""
    return (predicted - orders).square().mean((-2, -1))
