from pathlib import Path
from typing import ClassVar

from fsbench import Archive, Split
from fsbench_plugins.datasets.readers.held_out import RetrievalDataset
from fsbench_plugins.datasets.readers.public import photographs
from fsbench_plugins.datasets.readers.tables import read_table


class StanfordOnlineProducts(RetrievalDataset):
    """Stanford Online Products: 120,053 photographs of 22,634 products, for retrieval. A class has about five."""

    citation = "Song, Xiang, Jegelka and Savarese. Lifted Structured Feature Embedding. CVPR 2016."
    preprocessing = photographs(size=224, resize=256)
    augment = ("resized-crop", "flip")
    origin = "stanford-online-products"
    folders = ("Stanford_Online_Products", "sop")
    archive = Archive(
        url="ftp://cs.stanford.edu/cs/cvgl/Stanford_Online_Products.zip",
        checksum="md5:7f73d41a2f44250d4779881525aea32e",
        folder="Stanford_Online_Products",
    )
    sizes: ClassVar = {"train": (11_318, 59_551), "test": (11_316, 60_502)}

    def read(self, root: Path) -> dict[str, Split]:
        return {split: _read_list(root / f"Ebay_{split}.txt") for split in ("train", "test")}


def _read_list(file: Path) -> Split:
    rows = read_table(file, {"path": ["path"], "class": ["class_id"]}, delimiters=" ")
    labels = {row["path"]: row["class"].zfill(5) for _, row in rows}
    root = str(file.parent)
    return Split([f"{root}/{path}" for path in labels], list(labels.values()))
