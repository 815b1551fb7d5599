import re
from functools import cache
from pathlib import Path
from typing import ClassVar

from fsbench import Split, list_folder
from fsbench_plugins.datasets.readers.manifests import Finder, finder, manifests_in, read_manifest
from fsbench_plugins.datasets.readers.splits import join
from fsbench_plugins.datasets.readers.subsets import ImageNetSubset


class MiniImageNet(ImageNetSubset):
    """miniImageNet: 100 ImageNet classes × 600 images, in Ravi and Larochelle's split of 64 / 16 / 20."""

    citation = "Vinyals et al. Matching Networks. NeurIPS 2016. Split: Ravi and Larochelle. ICLR 2017."
    folders = ("mini-imagenet", "mini_imagenet", "miniImageNet", "miniImagenet", "miniimagenet")
    what_to_get = (
        "a copy under ImageNet's terms (image-net.org): images/ with Ravi's train.csv, val.csv and test.csv, "
        "or a folder for each class, or the three mini-imagenet-cache-*.pkl files"
    )
    class_list = "mini_imagenet.txt"
    sizes: ClassVar = {"train": (64, 38_400), "val": (16, 9_600), "test": (20, 12_000)}
    is_balanced = True

    def read_loose(self, root: Path) -> Split:
        if not (lists := manifests_in(root)):
            return super().read_loose(root)
        find = _finder(root)
        return join({split: join(read_manifest(file, find)) for split, file in lists.items()})


def _finder(root: Path) -> Finder:
    """Ravi's names also serve over ImageNet itself: n0153282900000005.jpg is the fifth image of n01532829."""
    by_name = finder(root)

    @cache
    def originals(wnid: str) -> list[str]:
        folders = [base / wnid for base in (root / "images", root / "train", root) if (base / wnid).is_dir()]
        names = list_folder(folders[0]).files if folders else []
        numbered = [(int(match[1]), name) for name in names if (match := re.fullmatch(rf"{wnid}_(\d+)\.\w+", name))]
        return [f"{folders[0]}/{name}" for _, name in sorted(numbered)]

    def find(name: str, label: str) -> str | None:
        if (images := originals(label)) and (position := name.removeprefix(label).partition(".")[0]).isdecimal():
            return images[int(position) - 1] if 0 < int(position) <= len(images) else None
        return by_name(name, label)

    return find
