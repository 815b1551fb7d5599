from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize, pad

from fsbench import Episodes, FsbenchError
from fsbench_plugins.methods.parts.products import chained
from fsbench_plugins.methods.parts.vectors import VectorMethod

TOLERANCE = 1e-3  # Of a class's total.
STEPS_BETWEEN_CHECKS = 8  # A check waits for the device.


class PTMAP(VectorMethod):
    """PT-MAP: a power transform, then class centres fitted to the queries by optimal transport.

    Each step shares the queries among the classes so that every class gets the same amount, and moves each centre
    towards the mean of its support and its share. It gains much on even queries, and loses much on uneven ones.
    """

    citation = (
        "Hu, Gripon and Pateux. Leveraging the Feature Distribution in Transfer-based Few-Shot Learning. ICANN 2021."
    )
    transductive = True
    batch_bytes = 128 * 2**20

    normalize: bool = True
    steps: NonNegativeInt = 20
    """Updates of the centres."""
    lr: Annotated[float, Field(gt=0, le=1)] = 0.2
    """How far a centre moves towards its new estimate: the paper's alpha."""
    regularization: PositiveFloat = 10.0
    """Multiplies the squared distances in the transport: the paper's lambda."""
    power: Annotated[float, Field(gt=0, le=2)] = 0.5
    """The paper's beta."""
    negatives: Literal["signed", "zero"] = "signed"
    """The paper's features are never negative. Ours keep their sign under the power; EasyFSL's become zero."""
    centre: bool = True
    """After the power, normalise, centre support and queries apart, and normalise again. EasyFSL doesn't."""
    sinkhorn_steps: PositiveInt = 1000
    """The most Sinkhorn iterations in a step. They go on from where the step before stopped."""

    def shortest_length(self, dimensions: int) -> float:
        return 1e-3 if self.centre else 0.1

    def transform(self, features: Tensor) -> Tensor:
        features = super().transform(features)
        if self.negatives == "zero":
            if len(features) > 2 and features.max() <= 0:
                raise FsbenchError("no feature is positive, so nothing would be left of them. Set `negatives: signed`.")
            features = features.relu()
        elif features.min() < 0:
            self.note("negative features keep their sign under the power transform")
        powers = features.abs().add_(1e-6).pow_(self.power)
        powers = powers.where(features >= 0, -powers)
        return normalize(powers, dim=1) if self.centre else powers

    def predict(self, episodes: Episodes) -> Tensor:
        support, queries = self.centred(episodes)
        ways, shots = episodes.ways, episodes.support_one_hot.sum(1)
        points = torch.cat([(episodes.support_one_hot / shots[:, None]).mT @ support, queries], dim=1)
        # A centre is kept as its weights on the class means and queries, so no step depends on the dimensions.
        products_with_points = chained(points, points.mT)
        shares = pad(shots.diag_embed(), (0, queries.shape[1]))
        centres = shares / shots[..., None]
        offsets = points.new_zeros(len(episodes), ways, 1)
        for _ in range(self.steps + 1):
            products = products_with_points(centres)
            squares = (products * centres).sum(2, keepdim=True)
            scores = products[..., ways:].sub(squares, alpha=0.5).mul_(2 * self.regularization)
            shares[..., ways:] = transport(scores, offsets, self.sinkhorn_steps)
            centres.mul_(1 - self.lr).addcmul_(shares, self.lr / shares.sum(2, keepdim=True))
        return (scores + offsets).log_softmax(1).mT

    def centred(self, episodes: Episodes) -> tuple[Tensor, ...]:
        """The support and the queries. Without `centre` they move as one, which changes no distance."""
        points = episodes.joined()
        parts = points.tensor_split([episodes.support_labels.shape[1]], dim=1)
        for part in parts if self.centre else [points]:
            part -= part.mean(1, keepdim=True)
        if self.centre:
            normalize(points, dim=2, out=points)
        return parts


def transport(scores: Tensor, offsets: Tensor, most_steps: int) -> Tensor:
    """Each query's shares, such that all classes get the same total, by Sinkhorn's iteration.

    The shares are a softmax of the scores plus `offsets`, the logarithms of Sinkhorn's class scalings, which are
    updated in place. The paper's exp(scores) would underflow for distant points.
    """
    per_class = scores.shape[2] / scores.shape[1]
    shares = all_shares = (scores + offsets).softmax(1).clamp_min_(1e-20)
    active = torch.arange(len(scores), device=scores.device)
    for _ in range(0, most_steps, STEPS_BETWEEN_CHECKS):
        excess = shares.sum(2, keepdim=True).div_(per_class)
        # A settled episode drops out. A few take far longer than the rest.
        unsettled = ((excess - 1).abs_().amax((1, 2)) > TOLERANCE).nonzero()[:, 0]
        if not len(unsettled):
            break
        if len(unsettled) < len(active):
            active, scores, shares, excess = (x.index_select(0, unsettled) for x in (active, scores, shares, excess))
        for _ in range(STEPS_BETWEEN_CHECKS - 1):
            query_totals = (shares / excess).sum(1, keepdim=True).mul_(per_class)
            excess = (shares / query_totals).sum(2, keepdim=True)
        offsets.index_add_(0, active, excess.log(), alpha=-1)
        shares = (scores + offsets.index_select(0, active)).softmax(1).clamp_min_(1e-20)
        all_shares.index_copy_(0, active, shares)
    return all_shares
