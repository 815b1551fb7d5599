"""What a dataset implements."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from fsbench.contracts.component import Component
from fsbench.contracts.preprocessing import Preprocessing

if TYPE_CHECKING:
    from fsbench.contracts.classifier import Classifier

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Split:
    """The images of some classes, in any order. The harness sorts, fingerprints and decodes them."""

    items: Any
    """One of: a sequence of image paths, or of encoded images as bytes; a uint8 array of images, with or without a
    channel axis; or a float array, which holds features or, for an entry with a backbone, its ready inputs."""
    labels: Any
    """Each item's class name or number."""
    _: KW_ONLY
    names: Any = None
    """Each item's file name. Paths bring their own."""
    held_out: Any = None
    """For a dataset that also divides each class's images: whether each item is among those kept for testing."""
    rotations: bool = False
    """Add three classes for each one, with its images turned by 90, 180 and 270 degrees."""


class Dataset(Component):
    """Images or features, in splits that share no class. `load` is all that it needs."""

    kind = "dataset"

    preprocessing: ClassVar[Preprocessing] = Preprocessing()
    """What is usual for these images. A backbone may ask for something else."""
    augment: ClassVar[tuple[str, ...]] = ("crop", "flip")
    """The augmentations that suit these images, for recipes that name none."""
    origin: ClassVar[str | None] = None
    """The collection that the images come from, such as "imagenet". It marks backbones that have seen them."""

    def load(self) -> Mapping[str, Split]:
        """The "train", "val" and "test" splits, or those of them that exist. Every run calls this."""
        raise NotImplementedError

    def classifier(self) -> Classifier | None:
        """For a dataset of features: the classifier head that was trained on them, if class addition is to use one."""
        return None

    def locate(self) -> Path | None:
        """The folder of a dataset that has to be fetched, without reading it. `fsbench data` shows it."""
        return None


class InMemory(Dataset):
    """Splits that are already in memory."""

    splits: Any

    def load(self) -> Mapping[str, Split]:
        return self.splits
