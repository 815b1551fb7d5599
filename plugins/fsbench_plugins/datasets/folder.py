from pathlib import Path

from fsbench import Split
from fsbench_plugins.datasets.readers.folders import Nested, read_folders
from fsbench_plugins.datasets.readers.paths import existing
from fsbench_plugins.datasets.readers.splits import Divisible


class Folder(Divisible):
    """Your own images, one folder a class: all for testing, under `train`, `val` and `test`, or divided at random."""

    path: Path
    nested: Nested = None
    """For a folder that holds only folders of images: `merge` them into one class, or make them `classes`."""

    def load(self) -> dict[str, Split]:
        return self.divided(read_folders(existing(self.path), self.nested))
