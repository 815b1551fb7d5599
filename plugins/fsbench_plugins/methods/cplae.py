from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from fsbench import Episodes, FsbenchError, Method, cosine_similarities
from fsbench_plugins.methods.parts.attention import SetAttention
from fsbench_plugins.methods.parts.products import closeness

VIEWS = 4


class CPLAE(Method):
    """CPLAE: prototypes of augmented embeddings, trained with a second loss that is anchored on the prototypes.

    An image's embedding joins those of four views, after they have attended to each other. The contrastive loss asks
    each prototype to pick a query of its own class from among others' queries, whose views are shuffled.
    """

    citation = (
        "Gao, Fei, Liu, Lu and Xiang. "
        "Contrastive Prototype Learning with Augmented Embeddings for Few-Shot Learning. UAI 2021."
    )
    needs_training = True
    free_after_training = (  # All but `ae` and `hidden`, which shape its modules.
        *("normalize", "temperature", "dropout"),
        *("cpl_weight", "cpl_temperature", "negatives", "anchor", "project", "order"),
    )

    ae: bool = True
    """Augmented embeddings. Without them there is one view, and nothing to attend to or shuffle."""
    temperature: PositiveFloat = 32.0
    """τ, which divides the squared distances. It matters in training only."""
    cpl_weight: NonNegativeFloat = 0.1
    """λ, the weight of the contrastive loss."""
    cpl_temperature: PositiveFloat = 1.0
    """T, which divides its cosines."""
    negatives: PositiveInt = 6
    """m: how many queries of each other class a query is set against, if there are that many."""
    anchor: Literal["prototype", "support"] = "prototype"
    """With `support`, each support image takes its prototype's place in turn."""
    project: bool = True
    """Pass the queries through a small network before the contrastive loss."""
    hidden: PositiveInt | None = None
    """The width of that network's hidden layer. By default, that of the embedding."""
    order: tuple[int, ...] = (0, 2, 3, 1)
    """The queries' views in that loss: 0 is the image, 1 and 2 its flips, 3 its turn. [0, 1, 2, 3] doesn't shuffle."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """On the attention's output, in training."""

    def __post_init__(self) -> None:
        if sorted(self.order) != list(range(VIEWS)):
            raise ValueError(f"`order` is {list(self.order)}. It must hold each of 0, 1, 2 and 3 once")

    def check_images(self, height: int, width: int) -> None:
        if self.ae and height != width:
            raise FsbenchError(f"CPLAE turns its images, and these are {width}×{height}. Crop them to squares.")

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        width = shape[0] * (VIEWS if self.ae else 1)
        hidden = self.hidden or width
        projection = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))
        parts = {"attention": SetAttention(shape[0], self.dropout)} if self.ae else {}
        return nn.ModuleDict(parts | {"projection": projection})

    def encode(self, images: Tensor) -> Tensor:
        if not self.ae:
            return super().encode(images)
        features = super().encode(torch.cat(views_of(images))).unflatten(0, (VIEWS, -1)).transpose(0, 1)
        return self.head.get_submodule("attention")(features).flatten(1)

    def predict(self, episodes: Episodes) -> Tensor:
        return closeness(episodes.prototypes, episodes.queries).mT / self.temperature

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        loss = cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())
        return loss + self.cpl_weight * self.contrastive_loss(episodes, query_labels) if self.cpl_weight else loss

    def contrastive_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        """The softmax runs over queries for one anchor. Over anchors, it would only repeat the first loss."""
        queries = episodes.queries
        if self.ae:  # The attention knows no positions, so shuffling its outputs equals shuffling the views.
            queries = queries.unflatten(2, (VIEWS, -1))[:, :, list(self.order)].flatten(2)
        if self.project:
            queries = self.head.get_submodule("projection")(queries)
        # Training episodes are even, so sorting gives (episodes, ways, queries of a class).
        queries = queries.take_along_dim(query_labels.argsort(dim=1, stable=True)[..., None], dim=1)
        anchors = episodes.prototypes if self.anchor == "prototype" else episodes.support
        logits = cosine_similarities(anchors, queries) / self.cpl_temperature
        return _against_negatives(logits.unflatten(1, (episodes.ways, -1)), episodes, self.negatives)


def views_of(images: Tensor) -> list[Tensor]:
    """The images, mirrored, upside down, and turned by 270 degrees."""
    return [images, images.flip(3), images.flip(2), images.rot90(3, (2, 3))]


def _against_negatives(logits: Tensor, episodes: Episodes, negatives: int) -> Tensor:
    """`logits` is (episodes, ways, anchors of a class, queries), with the queries in class order."""
    ways, each = episodes.ways, logits.shape[3] // episodes.ways
    # For each query, (ways, each) marks of what it is set against: some of each other class, and itself.
    drawn = episodes.rand(ways, each, ways, each).argsort(dim=4) < negatives
    is_own_class = torch.eye(ways, dtype=torch.bool, device=logits.device)[:, None, :, None]
    itself = one_hot(torch.arange(ways * each, device=logits.device)).bool().view(ways, 1, each, -1)
    rivals = (drawn & ~is_own_class).flatten(3)[:, :, None] | itself
    shares = logits[:, :, :, None].masked_fill(~rivals, -torch.inf).log_softmax(4)
    return -shares.where(itself, 0).sum(4).mean()
