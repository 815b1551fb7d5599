from pathlib import Path

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.manifests import finder, manifests_in, read_manifest
from fsbench_plugins.datasets.readers.paths import existing
from fsbench_plugins.datasets.readers.splits import Divisible, join


class Manifest(Divisible):
    """Your own images, listed in a CSV file with the columns `path`, `label` and, if you like, `split`."""

    path: Path
    """The file, or a folder that holds train.csv, val.csv and test.csv."""
    root: Path | None = None
    """Where the listed paths start. By default that is the file's folder, or `images` in it."""
    path_column: str | None = None
    """The heading of the paths, if it isn't a usual one."""
    label_column: str | None = None
    """The heading of the labels, if it isn't a usual one."""

    def load(self) -> dict[str, Split]:
        is_folder = existing(self.path).is_dir()
        find = finder(existing(self.root or (self.path if is_folder else self.path.parent)))
        columns = self.path_column, self.label_column
        if not is_folder:
            return self.divided(read_manifest(self.path, find, *columns))
        if not (files := manifests_in(self.path)):
            raise FsbenchError(f"{self.path} holds no train.csv, val.csv or test.csv. Give the file as `path`.")
        return self.divided({split: join(read_manifest(file, find, *columns)) for split, file in files.items()})
