from pathlib import Path
from typing import Literal

from fsbench import FsbenchError, Split, data_folder, list_folder
from fsbench_plugins.datasets.readers.folders import read_classes
from fsbench_plugins.datasets.readers.public import Undivided, photographs
from fsbench_plugins.datasets.readers.splits import join, split_named
from fsbench_plugins.datasets.readers.subsets import is_wnid

CLASSES = 1000
IMAGES = {"train": 1_281_167, "val": 50_000}


class ImageNet(Undivided):
    """ImageNet-1k (ILSVRC 2012) in class folders that are named by WordNet id, under `train` and `val`."""

    citation = "Russakovsky et al. ImageNet Large Scale Visual Recognition Challenge. IJCV 2015."
    preprocessing = photographs(size=224, resize=256)
    augment = ("resized-crop", "flip")
    origin = "imagenet"
    folders = ("imagenet", "ImageNet", "ILSVRC2012", "ILSVRC/Data/CLS-LOC")
    what_to_get = "ILSVRC 2012 from image-net.org, as val/<WordNet id>/*.JPEG and, if you need it, train/ likewise"

    images: Literal["val", "train", "both"] = "val"
    """Which of ImageNet's images to read. With `both`, the validation images are the held-out ones."""
    sample: bool = False
    """Accept a copy that has only some of the images or classes. `imagenet-sample` is then looked for first."""

    def locate(self) -> Path:
        sample = data_folder() / "imagenet-sample"
        return sample if self.sample and not self.path and sample.is_dir() else super().locate()

    def read_whole(self, root: Path) -> Split:
        folders = {split_named(name): root / name for name in list_folder(root).folders}
        parts = {}
        for part in IMAGES if self.images == "both" else [self.images]:
            is_the_part = self.images != "both" and not folders.keys() & IMAGES.keys()
            if not is_the_part and part not in folders:
                raise FsbenchError(f"{root} has no {part} folder. Add it, or choose other `images`.")
            parts[part] = read_classes(root if is_the_part else folders[part], nested="merge")
            classes, count = set(parts[part].labels), len(parts[part].labels)
            for stranger in sorted(label for label in classes if not is_wnid(label)):
                raise self.incomplete(root, f"'{stranger}' is not a WordNet id, such as n01440764")
            if not self.sample and (len(classes), count) != (CLASSES, IMAGES[part]):
                raise FsbenchError(
                    f"{root} has {count:,} {part} images in {len(classes):,} classes, and ImageNet has "
                    f"{IMAGES[part]:,} in {CLASSES:,}. Complete it, or add `sample: true` to use it as it is."
                )
        return join(parts)
