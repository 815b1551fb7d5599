from itertools import combinations
from pathlib import Path

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.files import existing
from fsbench_plugins.datasets.readers.parquet import read_images, shards_in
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
        classes = [set(part.labels) for part in parts.values()]
        is_by_image = all(first <= second or second <= first for first, second in combinations(classes, 2))
        return self.divided({"test": join(parts)} if is_by_image and len(parts) > 1 else parts)
