from pathlib import Path
from typing import ClassVar

from fsbench import Archive, Preprocessing, Split, data_folder
from fsbench_plugins.datasets.readers.folders import read_classes
from fsbench_plugins.datasets.readers.public import PublicDataset
from fsbench_plugins.datasets.readers.splits import divide

PUBLISHER = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
ARCHIVES = [
    Archive(f"{PUBLISHER}/{name}.zip", f"md5:{checksum}", f"omniglot-py/{name}")
    for name, checksum in [
        ("images_background", "68d2efa1b9178cc56df9314c21c6e718"),
        ("images_evaluation", "6b91aef0f799c5bb55b94e3f2daec811"),
    ]
]

VAL = {"Armenian", "Bengali", "Early_Aramaic", "Hebrew", "Mkhedruli_(Georgian)"}
TEST = {
    *("Kannada", "Keble", "Malayalam", "Manipuri", "Mongolian", "Old_Church_Slavonic_(Cyrillic)", "Oriya", "Sylheti"),
    *("Syriac_(Serto)", "Tengwar", "Tibetan", "ULOG"),
    *(f"Gurmukhi/character{number}" for number in range(42, 46)),
}


class Omniglot(PublicDataset):
    """Omniglot: 1,623 handwritten characters × 20 drawings, in Vinyals's split of 1,028 / 172 / 423."""

    citation = "Lake, Salakhutdinov and Tenenbaum. Science 2015. Split: Vinyals et al. 2016."
    # A mean of 1 makes the white paper zero, like the convolutions' padding.
    preprocessing = Preprocessing(size=28, channels=1, mean=(1.0,), std=(0.25,))
    augment = ()
    origin = "omniglot"
    folders = ("omniglot-py",)
    sizes: ClassVar = {"train": (1028, 20_560), "val": (172, 3440), "test": (423, 8460)}
    is_balanced = True

    rotations: bool = True
    """Count each character's four rotations as classes, as papers do."""

    def locate(self) -> Path:
        if self.path:
            return super().locate()
        for archive in ARCHIVES:  # Each on its own, as a run may have been stopped between the two.
            archive.fetch()
        return data_folder() / self.folders[0]

    def read(self, root: Path) -> dict[str, Split]:
        first, second = (read_classes(root / Path(each.folder).name, nested="classes") for each in ARCHIVES)
        whole = Split(first.items + second.items, first.labels + second.labels, rotations=self.rotations)
        return divide(whole, _split_of)


def _split_of(character: str) -> str:
    scopes = {character, character.partition("/")[0]}
    return "test" if scopes & TEST else "val" if scopes & VAL else "train"
