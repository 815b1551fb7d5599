from pathlib import Path

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.parquet import read_images, shards_in
from fsbench_plugins.datasets.readers.paths import existing
from fsbench_plugins.datasets.readers.splits import Divisible, join


class Parquet(Divisible):
    """Your own images in parquet files, as Hugging Face keeps them. Splits by image are joined into test classes."""

    path: Path
    """A file, or a folder of files whose names tell their split, such as data/train-00000-of-00002.parquet."""
    image_column: str | None = None
    """The column of the images, if it isn't `image` or `img`."""
    label_column: str | None = None
    """The column of the labels, if it isn't `label` or `fine_label`."""

    def load(self) -> dict[str, Split]:
        shards = shards_in(self.path) if existing(self.path).is_dir() else {"test": [self.path]}
        if not shards:
            raise FsbenchError(f"{self.path} holds no parquet files. Give a file, or the folder that they are in.")
        parts = {split: read_images(files, self.image_column, self.label_column) for split, files in shards.items()}
        return self.divided({"test": join(parts)} if _are_by_image(parts) else parts)


def _are_by_image(parts: dict[str, Split]) -> bool:
    """A small part may lack some of the classes. With bare numbers, though, it may be counting other ones from 0."""
    *others, largest = sorted((set(part.labels) for part in parts.values()), key=len)
    are_numbers = all(label.isdecimal() for label in largest)
    return bool(others) and all(classes == largest if are_numbers else classes <= largest for classes in others)
