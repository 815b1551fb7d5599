from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.copies import read_copy
from fsbench_plugins.datasets.readers.held_out import RetrievalDataset
from fsbench_plugins.datasets.readers.parquet import shards_in
from fsbench_plugins.datasets.readers.public import photographs
from fsbench_plugins.datasets.readers.splits import divide, join
from fsbench_plugins.datasets.readers.tables import read_text

LAST_TRAINING_CLASS = 98


class Cars196(RetrievalDataset):
    """Cars196: 16,185 photographs of 196 models, for retrieval. Classes 1 to 98 train, and 99 to 196 test."""

    citation = "Krause, Stark, Deng and Fei-Fei. 3D Object Representations for Fine-Grained Categorization. 2013."
    preprocessing = photographs(size=224, resize=256)
    augment = ("resized-crop", "flip")
    origin = "stanford-cars"
    folders = ("cars196", "stanford_cars")
    what_to_get = (
        "a mirror, as the publisher's site is gone: car_ims/ with cars_annos.mat, or torchvision's stanford_cars/, "
        "or Kaggle's car_data/ with names.csv"
    )
    sizes: ClassVar = {"train": (98, 8054), "test": (98, 8131)}

    def read(self, root: Path) -> dict[str, Split]:
        if (root / "cars_annos.mat").is_file():
            whole = _read_annotations(root / "cars_annos.mat", root)
        elif (root / "devkit").is_dir():
            train = _read_annotations(root / "devkit/cars_train_annos.mat", root / "cars_train")
            test = _read_annotations(root / "cars_test_annos_withlabels.mat", root / "cars_test")
            whole = join({"train": train, "test": test})
        elif (root / "names.csv").is_file():
            whole = _read_named_folders(root)
        elif shards_in(root):
            whole = read_copy(root, named=False)
            whole = replace(whole, labels=[int(number) + 1 for number in whole.labels])
        else:
            raise self.incomplete(root, "it has no cars_annos.mat, devkit or names.csv to number the classes")
        # Only the numbers are in every layout.
        whole = replace(whole, labels=[f"{number:03}" for number in whole.labels])
        return divide(whole, lambda label: "train" if int(label) <= LAST_TRAINING_CLASS else "test")


def _read_annotations(file: Path, images: Path) -> Split:
    from scipy.io import loadmat

    try:
        rows: Any = loadmat(str(file), squeeze_me=True)["annotations"]
        names = rows["fname" if "fname" in rows.dtype.names else "relative_im_path"]
        held_out = rows["test"].astype(bool) if "test" in rows.dtype.names else None
        return Split([f"{images}/{name}" for name in names], rows["class"].astype(int).tolist(), held_out=held_out)
    except Exception as error:  # SciPy's errors have no common type.
        raise FsbenchError(f"can't read the images' classes from {file} ({error}). Get a fresh copy.") from error


def _read_named_folders(root: Path) -> Split:
    names = [line.strip().replace("/", "-") for line in read_text(root / "names.csv").splitlines() if line.strip()]
    numbers = {name: number for number, name in enumerate(names, 1)}
    whole = read_copy(
        next(folder for folder in (root / "car_data/car_data", root / "car_data", root) if folder.is_dir())
    )
    for stranger in sorted(set(whole.labels) - numbers.keys()):
        raise FsbenchError(f"the class folder '{stranger}' is not in {root / 'names.csv'}. Get a fresh copy.")
    return replace(whole, labels=[numbers[label] for label in whole.labels])
