import re
from pathlib import Path
from typing import Literal

from fsbench import Archive, FsbenchError, Split
from fsbench_plugins.datasets.readers.copies import read_copy
from fsbench_plugins.datasets.readers.held_out import RetrievalDataset
from fsbench_plugins.datasets.readers.public import Sizes, photographs
from fsbench_plugins.datasets.readers.splits import divide
from fsbench_plugins.datasets.readers.tables import read_text

SIZES = {
    "few-shot": {"train": (100, 5885), "val": (50, 2950), "test": (50, 2953)},
    "retrieval": {"train": (100, 5864), "test": (100, 5924)},
}


class CUB(RetrievalDataset):
    """CUB-200-2011: 11,788 photographs of 200 kinds of bird, as whole frames."""

    citation = (
        "Wah, Branson, Welinder, Perona and Belongie. The Caltech-UCSD Birds-200-2011 Dataset. 2011. "
        "Few-shot split: Chen et al. ICLR 2019."
    )
    preprocessing = photographs(size=84, resize=96)
    augment = ("resized-crop", "jitter", "flip")
    origin = "cub"
    folders = ("CUB_200_2011", "cub", "CUB")
    archive = Archive(
        url="https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",
        checksum="md5:97eceeb196236b17998738112f37df78",
        folder="CUB_200_2011",
    )

    split: Literal["few-shot", "retrieval"] = "few-shot"
    """`few-shot` deals the classes in turn into 100 / 50 / 50. `retrieval` trains on the first 100 and tests on the
    last 100."""

    def expected_sizes(self) -> Sizes:
        return SIZES[self.split]

    def read(self, root: Path) -> dict[str, Split]:
        def split_of(label: str) -> str:
            if not (number := re.match(r"\d{3}(?=\.)", label)):
                raise self.incomplete(root, f"the class '{label}' has no number, as 001.Black_footed_Albatross has")
            index = int(number[0]) - 1
            if self.split == "retrieval":
                return "train" if index < 100 else "test"
            return ("train", "val", "train", "test")[index % 4]

        return divide(_read_release(root) if (root / "images.txt").is_file() else read_copy(root), split_of)


def _read_release(root: Path) -> Split:
    files, image_split = _by_id(root / "images.txt"), root / "train_test_split.txt"
    held_out = None
    if image_split.is_file():
        is_training = _by_id(image_split)
        if is_training.keys() != files.keys():
            raise FsbenchError(f"{image_split} and images.txt list different images. Restore both from the archive.")
        held_out = [is_training[image] == "0" for image in files]
    labels = [file.partition("/")[0] for file in files.values()]
    return Split([f"{root}/images/{file}" for file in files.values()], labels, held_out=held_out)


def _by_id(file: Path) -> dict[str, str]:
    rows = (line.strip().partition(" ") for line in read_text(file).splitlines())
    return {image: value for image, _, value in rows if image}
