from collections.abc import Callable, Iterator
from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from fsbench import FsbenchError, k_means
from fsbench_plugins.methods.multi_similarity import Embedding
from fsbench_plugins.methods.parts import orders
from fsbench_plugins.methods.parts.principal import set_to_principal_axes

Several = Annotated[int, Field(ge=2)]


class ROUL(Embedding):
    """A reconstruction of ROUL: metric learning without labels, from clusters and relative orders.

    Each epoch clusters the embeddings, and the multi-similarity loss takes the clusters for classes. A second network
    learns which of two images is closer to an anchor, and it and the embedding are made to agree. With the three order
    weights at 0, what is left is the clustering baseline. docs/retrieval.md says which parts are the paper's.
    """

    citation = (
        "Kan, Cen, Li, Mladenovic and He. "
        "Relative Order Analysis and Optimization for Unsupervised Deep Metric Learning. CVPR 2021."
    )
    free_after_training = ("refine", "refine_neighbours", "refine_steps", "refine_rate")

    clusters: Several = 100
    """How many pseudo-labels k-means makes."""
    start: Literal["random", "pca"] = "pca"
    """The embedding layer's first weights: random ones, or the principal axes of the training features."""
    whitening: Annotated[float, Field(ge=0, le=1)] = 0.5
    """Each principal axis is divided by this power of its standard deviation."""
    roc_weight: NonNegativeFloat = 1.0
    """Of relative order consistency, which moves the embedding."""
    moc_weight: NonNegativeFloat = 1.0
    """Of metric order consistency, which moves the order network."""
    order_weight: NonNegativeFloat = 1.0
    """Of the order network's fit to the reliable orders."""
    kappa: PositiveFloat = 0.1
    """Scales the gaps in distance within relative order consistency."""
    hidden: PositiveInt = 256
    """The order network's width."""
    batch_clusters: Several = 20
    """Clusters in a batch."""
    batch_images: Several = 5
    """Images from each of them. Every image comes twice, in two augmentations."""
    group_near: PositiveInt = 3
    """Images of an anchor's own cluster in its group, besides its other augmentation."""
    group_far: PositiveInt = 4
    """Images of other clusters in the group."""
    refine: bool = False
    """At test time, move each query to follow the predicted order of its nearest neighbours."""
    refine_neighbours: Several = 8
    """How many neighbours are ordered."""
    refine_steps: PositiveInt = 10
    """Gradient steps for each query."""
    refine_rate: PositiveFloat = 0.5
    """Their size."""

    def __post_init__(self) -> None:
        if (self.refine or self.roc_weight) and not (self.order_weight or self.moc_weight):
            raise ValueError(
                "`roc_weight` and `refine` need the order network, which nothing would train. "
                "Turn them off too, or set `order_weight`"
            )

    def check_training_set(self, images: int) -> None:
        if self.clusters > images:
            raise FsbenchError(
                f"there are more clusters ({self.clusters:,}) than training images ({images:,}). Lower `clusters`."
            )

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.ModuleDict:
        head = super().build_head(shape, classes)
        # A buffer, so that a training that resumes doesn't start the layer again.
        head.register_buffer("has_started", torch.tensor(self.start == "random"))
        if self.order_weight or self.moc_weight:
            head["orders"] = orders.OrderNetwork(shape[0], self.hidden)
        return head

    @torch.no_grad()
    def plan_epoch(self, encode_all: Callable[[], Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        features = self.transform(encode_all())
        if not (has_started := self.head.get_buffer("has_started")):
            set_to_principal_axes(self.head.get_submodule("embedding"), features, self.whitening)
            has_started.fill_(True)
        labels = k_means(self.retrieval_vectors(features), self.clusters).cpu()
        members = labels.argsort(stable=True).split(labels.unique(return_counts=True)[1].tolist())
        for _ in range(max(1, len(labels) // (self.batch_clusters * self.batch_images))):
            chosen = (members[number] for number in torch.randperm(len(members))[: self.batch_clusters].tolist())
            rows = torch.cat([own[torch.randperm(len(own))[: self.batch_images]] for own in chosen]).repeat(2)
            yield rows, labels[rows]

    def batch_loss(self, features: Tensor, labels: Tensor) -> Tensor:
        embeddings = self.retrieval_vectors(features)
        loss = self.multi_similarity(embeddings, labels).mean()
        if not (self.order_weight or self.moc_weight):
            return loss
        anchors, groups, tiers = self.groups(labels)
        predicted = self.head.get_submodule("orders")(features[anchors], features[groups])
        distances = orders.distances(embeddings[anchors], embeddings[groups])
        terms = (
            self.roc_weight * orders.relative_order_loss(predicted, distances, self.kappa)
            + self.moc_weight * orders.metric_order_loss(predicted, distances)
            + self.order_weight * orders.order_loss(predicted, orders.orders_of(tiers))
        )
        return loss + terms.sum() / max(1, len(anchors))

    def groups(self, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The anchors that have every tier, their groups (anchors, group), and the tier of each place in a group.

        The anchors are the batch's first half, and its second half holds the same images again.
        """
        half = len(labels) // 2
        image = torch.arange(len(labels), device=labels.device) % half
        is_far = labels[:half, None] != labels
        is_near = ~is_far & (image[:half, None] != image)
        anchors = (is_near.any(1) & is_far.any(1)).nonzero().flatten()
        near, far = (
            among[anchors].float().multinomial(count, replacement=True)
            for among, count in ((is_near, self.group_near), (is_far, self.group_far))
        )
        tiers = labels.new_tensor([0] + [1] * self.group_near + [2] * self.group_far)
        return anchors, torch.cat([anchors[:, None] + half, near, far], dim=1), tiers

    @property
    def refines_with(self) -> int:
        return self.refine_neighbours if self.refine else 0

    def refine_queries(self, queries: Tensor, neighbours: Tensor) -> Tensor:
        predicted = self.head.get_submodule("orders")(queries, neighbours)
        start, gallery = self.retrieval_vectors(queries), self.retrieval_vectors(neighbours)

        def cost(moved: Tensor) -> Tensor:
            disorder = orders.relative_order_loss(predicted, orders.distances(moved, gallery), self.kappa)
            return disorder.sum() / self.kappa + (moved - start).square().sum()

        moved = start
        for _ in range(self.refine_steps):
            with torch.enable_grad():
                (slope,) = torch.autograd.grad(cost(moved := moved.detach().requires_grad_()), moved)
            moved = normalize(moved.detach() - self.refine_rate * slope, dim=-1)
        return moved
