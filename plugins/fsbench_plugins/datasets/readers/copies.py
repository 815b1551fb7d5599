"""The two layouts in which any dataset may have been saved again."""

from pathlib import Path

from fsbench import Split
from fsbench_plugins.datasets.readers.folders import read_folders
from fsbench_plugins.datasets.readers.parquet import read_images, shards_in
from fsbench_plugins.datasets.readers.splits import join

USUAL_SUBFOLDERS = ("images", "data", "processed")


def read_copy(root: Path, named: bool = True) -> Split:
    """All the images of a copy in parquet files or class folders, however that copy is divided."""
    if shards := shards_in(root):
        return join({split: read_images(files, named=named) for split, files in shards.items()})
    folder = next((root / name for name in USUAL_SUBFOLDERS if (root / name).is_dir()), root)
    return join(read_folders(folder, nested="merge"))
