from pathlib import Path

from fsbench import Archive, Dataset, FsbenchError, Preprocessing, Split

PUBLISHER = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
ARCHIVES = [
    Archive(f"{PUBLISHER}/{name}.zip", f"md5:{checksum}", f"omniglot-py/{name}")
    for name, checksum in [
        ("images_background", "68d2efa1b9178cc56df9314c21c6e718"),
        ("images_evaluation", "6b91aef0f799c5bb55b94e3f2daec811"),
    ]
]
DRAWINGS = 1623 * 20

VAL = {"Armenian", "Bengali", "Early_Aramaic", "Hebrew", "Mkhedruli_(Georgian)"}
TEST = {
    *("Kannada", "Keble", "Malayalam", "Manipuri", "Mongolian", "Old_Church_Slavonic_(Cyrillic)", "Oriya", "Sylheti"),
    *("Syriac_(Serto)", "Tengwar", "Tibetan", "ULOG"),
    *(f"Gurmukhi/character{number}" for number in range(42, 46)),
}


class Omniglot(Dataset):
    """Omniglot: 1,623 handwritten characters × 20 drawings, in Vinyals's split of 1,028 / 172 / 423."""

    citation = "Lake, Salakhutdinov and Tenenbaum. Science 2015. Split: Vinyals et al. 2016."
    # A mean of 1 makes the white paper zero, like the convolutions' padding.
    preprocessing = Preprocessing(size=28, channels=1, mean=(1.0,), std=(0.25,))
    augment = ()
    origin = "omniglot"

    rotations: bool = True
    """Count each character's four rotations as classes, as papers do."""

    def load(self) -> dict[str, Split]:
        folders = [archive.fetch() for archive in ARCHIVES]
        splits: dict[str, dict[Path, str]] = {"train": {}, "val": {}, "test": {}}
        for character in (character for folder in folders for character in folder.glob("*/character*")):
            name = f"{character.parent.name}/{character.name}"
            scopes = {character.parent.name, name}
            split = "test" if scopes & TEST else "val" if scopes & VAL else "train"
            splits[split] |= dict.fromkeys(character.glob("[!.]*.png"), name)
        if (found := sum(map(len, splits.values()))) != DRAWINGS:
            raise FsbenchError(
                f"{folders[0].parent} holds {found:,} drawings, and Omniglot has {DRAWINGS:,}. "
                "Delete that folder to download it again."
            )
        return {name: Split(list(of), list(of.values()), rotations=self.rotations) for name, of in splits.items()}
