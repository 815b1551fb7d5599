import zipfile
from pathlib import Path

import numpy as np

from fsbench import Dataset, FsbenchError, Split


class Features(Dataset):
    """Features that you have already extracted, as an npz file with the arrays `features` and `labels`."""

    path: Path
    """The test classes."""
    train: Path | None = None
    """The base classes, for methods that look at them."""
    val: Path | None = None
    """The validation classes, for tuning."""

    def load(self) -> dict[str, Split]:
        paths = {"train": self.train, "val": self.val, "test": self.path}
        return {name: read_npz(path) for name, path in paths.items() if path}


def read_npz(path: Path) -> Split:
    if not path.is_file():
        raise FsbenchError(f"the file {path} doesn't exist. Paths are relative to the suite file.")
    remedy = "Save it with `numpy.savez(path, features=..., labels=...)`, with numbers or plain strings as labels."
    if not zipfile.is_zipfile(path):
        raise FsbenchError(f"{path} is not an npz file. {remedy}")
    try:
        with np.load(path) as arrays:
            if not {"features", "labels"} <= arrays.keys():
                raise FsbenchError(f"{path} holds {', '.join(arrays)}, not `features` and `labels`. {remedy}")
            return Split(arrays["features"].astype(np.float32, copy=False), arrays["labels"], names=arrays.get("names"))
    except (ValueError, zipfile.BadZipFile) as error:
        raise FsbenchError(f"can't read {path}: {error}. {remedy}") from error
