"""What a backbone implements."""

from pathlib import Path

from torch import Tensor, nn

from fsbench.contracts.component import Component
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.errors import FsbenchError


class Backbone(Component):
    """A network that turns images into features. `build` is all that it needs."""

    kind = "backbone"

    weights: Path | None = None
    """A checkpoint to load."""
    pretrained_on: tuple[str, ...] = ()
    """Outside data that the weights have seen, such as `[imagenet]`."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        """A new module that maps (images, channels, size, size) to vectors or to feature maps.

        Maps are flattened for methods that take vectors. A module that pools can offer its maps too, through a
        `feature_maps(images)` method.
        """
        raise NotImplementedError

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        """What the network expects, given what is `usual` for the dataset."""
        return usual

    def pretraining(self) -> tuple[str, ...]:
        """All the outside data that the network has seen. Boards rank such entries apart."""
        return self.pretrained_on


class ModuleBackbone(Backbone):
    """A torch module that you already have. The harness works on a copy."""

    module: nn.Module
    expects: Preprocessing | None = None
    """Defaults to what is usual for the dataset."""
    pretrained_on: tuple[str, ...] = ("unknown",)

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        return self.module

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        return self.expects or usual


def feature_maps(module: nn.Module, images: Tensor) -> Tensor:
    """A built backbone's output before pooling: (images, channels, height, width)."""
    maps = getattr(module, "feature_maps", module)(images)
    if maps.ndim != 4:
        raise FsbenchError("the method takes feature maps, and this backbone gives vectors only. Choose another.")
    return maps
