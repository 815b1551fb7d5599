"""Subsets of ImageNet."""

from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from fsbench import Split
from fsbench_plugins.datasets.readers.public import PublicDataset, photographs
from fsbench_plugins.datasets.readers.splits import divide


class ImageNetSubset(PublicDataset):
    """Some of ImageNet's classes at 84 px, in a standard split."""

    preprocessing = photographs(size=84, resize=84)
    augment = ("crop", "jitter", "flip")
    origin = "imagenet"

    class_list: ClassVar[str]
    """The file that lists each split's WordNet ids, under headings such as [train]."""

    def split_of_class(self) -> dict[str, str]:
        sections = (files("fsbench_plugins.datasets") / self.class_list).read_text().split("[")[1:]
        return {wnid: split for split, wnids in (each.split("]") for each in sections) for wnid in wnids.split()}

    def standard_splits(self, root: Path, whole: Split) -> dict[str, Split]:
        split_of = self.split_of_class()
        for stranger in sorted(set(whole.labels) - split_of.keys()):
            raise self.incomplete(root, f"'{stranger}' is not one of its classes, such as {min(split_of)}")
        return divide(whole, split_of.__getitem__)
