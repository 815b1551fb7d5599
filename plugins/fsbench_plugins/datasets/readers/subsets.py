"""Subsets of ImageNet."""

import re
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from fsbench import Split
from fsbench_plugins.datasets.readers.copies import read_copy
from fsbench_plugins.datasets.readers.packs import Colours, read_packs
from fsbench_plugins.datasets.readers.public import PublicDataset, photographs
from fsbench_plugins.datasets.readers.splits import divide, join


def is_wnid(label: object) -> bool:
    return bool(re.fullmatch(r"n\d{8}", str(label)))


class ImageNetSubset(PublicDataset):
    """Some of ImageNet's classes at 84 px, in a standard split."""

    preprocessing = photographs(size=84, resize=84)
    augment = ("crop", "jitter", "flip")
    origin = "imagenet"

    colours: Colours = "auto"
    """The channel order of a pickle, npz or HDF5 pack. `auto` takes one that is bluer than it is red for `bgr`."""

    class_list: ClassVar[str]
    """The file that lists each split's WordNet ids, under headings such as [train]."""

    def read_loose(self, root: Path) -> Split:
        """All the images of a copy that is not in packs."""
        return read_copy(root)

    def read(self, root: Path) -> dict[str, Split]:
        packs = read_packs(root, self.colours)
        if not all(is_wnid(pack.labels[0]) for pack in packs.values()):
            return packs
        whole, split_of = join(packs) if packs else self.read_loose(root), self.split_of_class()
        for stranger in sorted(set(whole.labels) - split_of.keys()):
            raise self.incomplete(root, f"'{stranger}' is not one of its classes, such as {min(split_of)}")
        return divide(whole, split_of.__getitem__)

    @classmethod
    def split_of_class(cls) -> dict[str, str]:
        sections = (files("fsbench_plugins.datasets") / cls.class_list).read_text().split("[")[1:]
        return {wnid: split for split, wnids in (each.split("]") for each in sections) for wnid in wnids.split()}
