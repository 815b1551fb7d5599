import json
from pathlib import Path

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.imagenet import ImageNet
from fsbench_plugins.datasets.readers.folders import read_class_folders
from fsbench_plugins.datasets.readers.public import PublicDataset
from fsbench_plugins.datasets.readers.tables import read_text

LISTS = "label_idx.json"
# For each split: its list of classes, and the folder of ImageNet that gives their images.
PARTS = {"train": ("base_classes", "train"), "val": ("novel_classes_1", "val"), "test": ("novel_classes_2", "val")}


class ImageNetLowShot(PublicDataset):
    """ImageNet-1k's low-shot split: training images of the base classes, and validation images of the novel ones."""

    citation = "Hariharan and Girshick. Low-shot Visual Recognition by Shrinking and Hallucinating Features. ICCV 2017."
    preprocessing = ImageNet.preprocessing
    augment = ("resized-crop", "jitter", "flip")
    origin = ImageNet.origin
    folders = ImageNet.folders
    what_to_get = (
        "ILSVRC 2012 from image-net.org, as train/<WordNet id>/*.JPEG and val/ likewise, "
        f"and beside them Hariharan and Girshick's class lists as {LISTS}"
    )

    def read(self, root: Path) -> dict[str, Split]:
        if not (file := root / LISTS).is_file():
            raise self.incomplete(root, f"it has no {LISTS}")
        try:
            lists = json.loads(read_text(file))
            classes = {
                split: [lists["label_names"][number] for number in lists[key]] for split, (key, _) in PARTS.items()
            }
        except (ValueError, LookupError, TypeError) as error:
            keys = ", ".join(key for key, _ in PARTS.values())
            raise FsbenchError(f"{file} must hold `label_names`, and positions in that list as {keys}.") from error
        return {split: read_class_folders(root / PARTS[split][1], names, "merge") for split, names in classes.items()}
