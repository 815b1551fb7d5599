from pathlib import Path
from typing import ClassVar

from fsbench import Split, list_folder
from fsbench_plugins.datasets.readers.folders import read_class_folders
from fsbench_plugins.datasets.readers.subsets import ImageNetSubset


class TieredImageNet(ImageNetSubset):
    """tieredImageNet: 608 ImageNet classes in 351 / 97 / 160, split by their place in WordNet."""

    citation = "Ren et al. Meta-Learning for Semi-Supervised Few-Shot Classification. ICLR 2018."
    folders = ("tiered-imagenet", "tiered_imagenet", "tieredImageNet", "tieredimagenet")
    what_to_get = (
        "a copy under ImageNet's terms (image-net.org): ImageNet's train folder, or a folder for each class, "
        "or the {train,val,test}_labels.pkl files with their _images_png.pkl or _images.npz"
    )
    class_list = "tiered_imagenet.txt"
    sizes: ClassVar = {"train": (351, 448_695), "val": (97, 124_261), "test": (160, 206_209)}

    def read_loose(self, root: Path) -> Split:
        # It is all of ImageNet's training images of its classes, so ImageNet itself will do.
        wanted = self.split_of_class()
        for folder in (root / "train", root):
            if folder.is_dir() and wanted.keys() <= set(list_folder(folder).folders):
                return read_class_folders(folder, sorted(wanted), nested="merge")
        return super().read_loose(root)
