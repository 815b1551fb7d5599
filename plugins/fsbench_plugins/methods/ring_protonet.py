from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from fsbench import Episodes
from fsbench_plugins.methods.sen import SEN, Measure


class RingProtoNet(SEN):
    """ProtoNet with Ring loss, which pulls the norm of every embedding towards one radius. It is SEN's main rival."""

    citation = "Zheng, Pal and Savvides. Ring Loss: Convex Feature Normalization for Face Recognition. CVPR 2018."

    train_metric: Measure = "sqeuclid"
    test_metric: Measure = "sqeuclid"
    ring_weight: NonNegativeFloat = 1e-7
    """γ: the loss gains γ/2 times the mean squared gap between a norm and the radius."""
    ring_radius: PositiveFloat | Literal["learned"] = "learned"
    """A learned radius starts at the first step's mean norm."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module | None:
        return LearnedRadius() if self.ring_radius == "learned" else None

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        norms = episodes.joined().norm(dim=2)
        radius = self.head(norms) if self.ring_radius == "learned" else self.ring_radius
        return super().episode_loss(episodes, query_labels) + self.ring_weight / 2 * (norms - radius).square().mean()


class LearnedRadius(nn.Module):
    """The start is a buffer, so that a training that resumes doesn't set it again."""

    start: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("start", torch.zeros(()))
        self.change = nn.Parameter(torch.zeros(()))

    def forward(self, norms: Tensor) -> Tensor:
        self.start.copy_(torch.where(self.start > 0, self.start, norms.detach().mean()))
        return self.start + self.change
