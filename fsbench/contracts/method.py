"""What a few-shot method implements."""

from collections.abc import Callable, Iterable
from typing import ClassVar, Literal

from torch import Tensor, nn
from torch.nn.functional import normalize

from fsbench.contracts.backbone import feature_maps
from fsbench.contracts.component import Component, overrides
from fsbench.contracts.episodes import Episodes
from fsbench.errors import FsbenchError


class Method(Component):
    """A few-shot method. `predict` is all that it needs; every other step is optional.

    To train a backbone, add `episode_loss` or `batch_loss`. The harness owns the loop.
    """

    kind = "method"

    transductive: ClassVar[bool] = False
    """Whether a query's scores may depend on the other queries."""
    inputs: ClassVar[Literal["vectors", "maps", "images"]] = "vectors"
    """What an episode holds for each image. With "images", `predict` calls `self.backbone` itself."""
    needs_training: ClassVar[bool] = False
    """Whether `predict` is of use only after this method's own training."""
    free_after_training: ClassVar[tuple[str, ...] | None] = None
    """The only parameters in which an entry may differ from its own training. None allows all."""
    batch_bytes: ClassVar[int] = 8 * 2**20
    """How much input `predict` gets at once on a CPU. It decides speed and memory, never a score."""

    normalize: bool = False
    """L2-normalise the features."""

    def predict(self, episodes: Episodes) -> Tensor:
        """Score each query against each class: (episodes, queries, ways). The highest score is the answer."""
        raise NotImplementedError

    def encode(self, images: Tensor) -> Tensor:
        """Turn a batch of preprocessed images into features. Each test image is encoded once, and cached."""
        if self.inputs == "images":
            return images
        return feature_maps(self.backbone, images) if self.inputs == "maps" else self.backbone(images).flatten(1)

    def observe_base(self, features: Tensor | None, labels: Tensor | None) -> None:
        """Look at the encoded training classes before testing. Both are None if there is no training split."""

    @property
    def looks_at_base(self) -> bool:
        """Whether `observe_base` needs the training classes encoded. Override it if that depends on a parameter."""
        return overrides(self, Method, "observe_base")

    def transform(self, features: Tensor) -> Tensor:
        """Map each image's features on its own. This runs once on the whole pool, and not once an episode."""
        return normalize(features, dim=1) if self.normalize else features

    def retrieval_vectors(self, features: Tensor) -> Tensor:
        """The vectors that retrieval compares by cosine: (images, d). Each comes from its own image's features."""
        return features.flatten(1)

    @property
    def refines_with(self) -> int:
        """How many neighbours `refine_queries` gets. With 0 it isn't called."""
        return 0

    def refine_queries(self, queries: Tensor, neighbours: Tensor) -> Tensor:
        """New vectors to search with, from the features of queries (queries, ...) and of their nearest other images.

        `neighbours` is (queries, neighbours, ...), nearest first. The result is like that of `retrieval_vectors`.
        """
        raise NotImplementedError

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module | None:
        """The method's own modules, given the backbone's output shape and the number of training classes.

        They are trained and saved with the backbone, and the other steps find them at `self.head`. An unsupervised
        method is told of 0 classes.
        """
        return None

    def class_weights(self) -> tuple[Tensor, Tensor | None]:
        """If `self.head` is a classifier: its weights (classes, d) and biases, which class addition extends."""
        raise NotImplementedError

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        """The loss on training episodes. `query_labels` is (episodes, queries)."""
        raise NotImplementedError

    def batch_loss(self, features: Tensor, labels: Tensor) -> Tensor:
        """The loss on a plain batch of training images."""
        raise NotImplementedError

    def plan_epoch(self, encode_all: Callable[[], Tensor]) -> Iterable[tuple[Tensor, Tensor]]:
        """Set the next epoch's batches as (image indices, targets), for training without labels.

        `encode_all()` gives the current features of the training images, in an order that tells nothing of their
        classes. `batch_loss` then gets the targets in place of labels.
        """
        raise NotImplementedError

    @property
    def is_unsupervised(self) -> bool:
        """Whether it plans its own epochs. Nothing that it is given then depends on the true labels."""
        return overrides(self, Method, "plan_epoch")

    def check_training_set(self, images: int) -> None:
        """Raise FsbenchError if it can't train on this many images. It is called before any work starts."""

    def check_images(self, height: int, width: int) -> None:
        """Raise FsbenchError if it can't take inputs of this size, as a dataset of floats may have."""

    def note(self, text: str) -> None:
        """Put a remark on this method's row of the board."""
        self.notes: list[str] = list(dict.fromkeys([*getattr(self, "notes", []), text]))

    def attach(self, backbone: nn.Module | None, head: nn.Module | None) -> None:
        """Hand the method its modules. The harness calls this."""
        self._backbone, self._head = backbone, head

    @property
    def backbone(self) -> nn.Module:
        """The network that encodes images."""
        if (module := getattr(self, "_backbone", None)) is None:
            raise FsbenchError('there is no backbone here. To call one in `predict`, set `inputs = "images"`.')
        return module

    @property
    def head(self) -> nn.Module:
        """What `build_head` returned, with its trained weights."""
        if (module := getattr(self, "_head", None)) is None:
            raise FsbenchError("the method's own modules have not been trained. Give the entry a `train:` section.")
        return module


class NoMethod(Method):
    """The features as they are. An entry that names no method has this one."""
