"""What a backbone implements."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor, nn

from fsbench.contracts.component import Component
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.errors import FsbenchError

UNKNOWN = "unknown"


class Backbone(Component):
    """A network that turns images into features. `build` is all that it needs."""

    kind = "backbone"

    weights: Path | None = None
    """A checkpoint to load: .safetensors, or a state dict from `torch.save`."""
    weights_key: str | None = None
    """Which network to load, if the checkpoint holds several: `teacher`, or `state_dict.encoder_q`."""
    pretrained_on: tuple[str, ...] | str | None = None
    """Outside data that the weights saw, such as `[imagenet-1k]`, or `[]`. Unknown for a checkpoint, if unset."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        """A new module that maps (images, channels, size, size) to vectors or to feature maps.

        Maps are flattened for methods that take vectors. A module that pools can offer its maps too, through a
        `feature_maps(images)` method.
        """
        raise NotImplementedError

    def build_classifier(self, preprocessing: Preprocessing) -> nn.Module | None:
        """If it has a trained classifier head: a new module that goes on from `build`'s vectors to class scores.

        It takes images, and `weights` are loaded into it too. Class addition reads the head's rows off it.
        """
        return None

    def class_names(self) -> Sequence[str] | None:
        """The class of each of the classifier's scores. With None they are numbered from 0."""
        return None

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        """What the network expects, given what is `usual` for the dataset."""
        return usual

    def pretraining(self) -> tuple[str, ...]:
        """All the outside data that the network has seen. Boards rank such entries apart."""
        if self.pretrained_on is None:
            return (UNKNOWN,) if self.weights else ()
        return (self.pretrained_on,) if isinstance(self.pretrained_on, str) else self.pretrained_on

    def adapt_weights(self, tensors: dict[str, Tensor], module: nn.Module) -> dict[str, Tensor]:
        """Convert the checkpoint's tensors from another library's conventions. The result must still match `module`."""
        return tensors

    def check(self) -> None:
        """Raise FsbenchError for parameters that are slow to check, such as a name that a library must look up.

        It runs before any work starts, and a pass is remembered, so that a cached run needn't import the library.
        """


class ModuleBackbone(Backbone):
    """A torch module that you already have. The harness works on a copy."""

    module: nn.Module
    expects: Preprocessing | None = None
    """Defaults to what is usual for the dataset."""
    pretrained_on: tuple[str, ...] | str | None = (UNKNOWN,)
    head: nn.Module | None = None
    """For class addition: the trained linear layer that classifies the module's vectors."""
    classes: tuple[str, ...] | None = None
    """The names of that layer's classes."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        return self.module

    def build_classifier(self, preprocessing: Preprocessing) -> nn.Module | None:
        return None if self.head is None else nn.Sequential(self.module, nn.Flatten(), self.head)

    def class_names(self) -> Sequence[str] | None:
        return self.classes

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        return self.expects or usual


def feature_maps(module: nn.Module, images: Tensor) -> Tensor:
    """A built backbone's output before pooling: (images, channels, height, width)."""
    maps = getattr(module, "feature_maps", module)(images)
    if maps.ndim != 4:
        raise FsbenchError("the method takes feature maps, and this backbone gives vectors only. Choose another.")
    return maps
