"""Starting a linear layer from the data, without labels."""

from typing import Any

import torch
from torch import Tensor

# Whitening would blow up axes that hold next to nothing, so none counts as less than this share of the largest.
LEAST_SPREAD = 1e-2


@torch.no_grad()
def set_to_principal_axes(layer: Any, features: Tensor, whitening: float) -> None:
    """Have a linear layer centre `features` and give their leading components. Outputs beyond those start at zero."""
    mean = features.mean(0)
    variances, axes = torch.linalg.eigh(torch.cov(features.T, correction=0).cpu().double())
    count = min(layer.out_features, len(variances))
    spreads, axes = variances.flip(0)[:count].clamp_min(1e-30).sqrt(), axes.flip(1)[:, :count].T
    # An axis has no sign of its own, and libraries choose theirs differently.
    axes = axes * axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign()
    gains = (spreads / spreads[0]).clamp_min(LEAST_SPREAD) ** -whitening
    layer.weight.zero_()[:count] = axes * (gains / gains.mean())[:, None]
    layer.bias.copy_(-layer.weight @ mean)
