"""What the public datasets share: finding a copy, and making sure that it is whole."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from fsbench import Archive, Dataset, FsbenchError, Preprocessing, Split, data_folder, list_folder
from fsbench_plugins.datasets.readers.paths import existing
from fsbench_plugins.datasets.readers.splits import Divisible

Sizes = Mapping[str, tuple[int, int]]  # by split: classes, images


def photographs(size: int, resize: int) -> Preprocessing:
    """Standardised as ImageNet is."""
    return Preprocessing(size=size, resize=resize, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))


class PublicDataset(Dataset):
    """A dataset whose contents are known, in whichever layout the user has it."""

    path: Path | None = None
    """The folder of your own copy. Without it, the dataset is looked for under FSBENCH_DATA."""

    folders: ClassVar[tuple[str, ...]]
    """Its usual names under FSBENCH_DATA."""
    archive: ClassVar[Archive | None] = None
    what_to_get: ClassVar[str] = ""
    """For a dataset that has no archive to download."""
    sizes: ClassVar[Sizes] = {}
    is_balanced: ClassVar[bool] = False

    def read(self, root: Path) -> dict[str, Split]:
        raise NotImplementedError

    def expected_sizes(self) -> Sizes:
        return self.sizes

    def locate(self) -> Path:
        if self.path:
            if not existing(self.path).is_dir():
                raise FsbenchError(f"{self.path} is a file. Give the dataset's folder, and unpack it first if need be.")
            return self.path
        for folder in (data_folder() / name for name in self.folders):
            if folder.is_dir() and any(list_folder(folder)):
                return folder
        return self.fetch()

    def fetch(self) -> Path:
        if self.archive is None:
            raise FsbenchError(
                f"there is no copy in {data_folder() / self.folders[0]}, and fsbench can't download one. "
                f"Get {self.what_to_get}. Put that in this folder, or give your own folder as `path`."
            )
        return self.archive.fetch()

    def load(self) -> dict[str, Split]:
        root = self.locate()
        # Unpacking often adds a folder around the dataset's own.
        root = next((root / name for name in self.folders if (root / name).is_dir()), root)
        splits = self.read(root)
        for name, (classes, images) in self.expected_sizes().items():
            counts = Counter(splits[name].labels if name in splits else ())
            if (len(counts), counts.total()) != (classes, images):
                found = f"{counts.total():,} images in {len(counts):,} classes"
                raise self.incomplete(root, f"its {name} split has {found}, not {images:,} in {classes:,}")
            if self.is_balanced and counts[smallest := min(counts, key=counts.__getitem__)] != images // classes:
                raise self.incomplete(root, f"'{smallest}' has {counts[smallest]} images, not {images // classes}")
        return splits

    def incomplete(self, root: Path, cause: str) -> FsbenchError:
        remedy = f"Get {self.what_to_get}" if self.what_to_get else "Move it away, without `path`, to download it"
        return FsbenchError(
            f"{root} is not the whole, standard dataset: {cause}. {remedy}. "
            "To use it as it is, read it as your own data, with `folder`, `manifest` or `parquet`."
        )


class Undivided(PublicDataset, Divisible):
    """A public dataset that has no standard split of its classes. They are all for testing, unless `split` is given."""

    def read_whole(self, root: Path) -> Split:
        raise NotImplementedError

    def read(self, root: Path) -> dict[str, Split]:
        return {"test": self.read_whole(root)}

    def load(self) -> dict[str, Split]:
        return self.divided(super().load())
