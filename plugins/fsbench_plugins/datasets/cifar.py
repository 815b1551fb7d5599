"""The two few-shot splits of CIFAR-100."""

from typing import Any, ClassVar

import numpy as np

from fsbench import Archive, Dataset, FsbenchError, Preprocessing, Split, read_pickle

ARCHIVE = Archive(
    url="https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz",
    checksum="md5:eb9058c3a382ffc7106e4002c42a8d85",
    folder="cifar-100-python",
)


class CifarSplit(Dataset):
    """CIFAR-100's train and test images together, 600 a class, divided by fine or coarse label."""

    preprocessing = Preprocessing(size=32, mean=(0.507, 0.487, 0.441), std=(0.267, 0.256, 0.276))
    origin = "cifar-100"

    level: ClassVar[str]
    val: ClassVar[str]
    test: ClassVar[str]

    def load(self) -> dict[str, Split]:
        folder = ARCHIVE.fetch()
        meta, *parts = (read_pickle(folder / name) for name in ("meta", "train", "test"))

        def column(key: str) -> Any:
            return np.concatenate([part[key] for part in parts])

        try:
            images, files = column("data").reshape(-1, 3, 32, 32), column("filenames")
            classes = np.array(meta["fine_label_names"])[column("fine_labels")]
            groups = np.array(meta[f"{self.level}_label_names"])[column(f"{self.level}_labels")]
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise FsbenchError(f"{folder} is not CIFAR-100's Python version. Delete it to download that.") from error
        val, test = np.isin(groups, self.val.split()), np.isin(groups, self.test.split())
        splits = {"train": ~val & ~test, "val": val, "test": test}
        return {name: Split(images[rows], classes[rows], names=files[rows]) for name, rows in splits.items()}


class FC100(CifarSplit):
    """FC100: CIFAR-100 in 60 / 20 / 20 classes, split by superclass so that the test classes are far from the rest."""

    citation = "Oreshkin, Rodríguez and Lacoste. TADAM. NeurIPS 2018. Images: Krizhevsky 2009."

    level = "coarse"
    val = "large_carnivores large_omnivores_and_herbivores non-insect_invertebrates small_mammals"
    test = "aquatic_mammals insects medium_mammals people"


class CifarFS(CifarSplit):
    """CIFAR-FS: CIFAR-100 in 64 / 16 / 20 classes."""

    citation = (
        "Bertinetto, Henriques, Torr and Vedaldi. Meta-learning with Differentiable Closed-form Solvers. ICLR 2019. "
        "Images: Krizhevsky 2009."
    )

    level = "fine"
    val = """beaver beetle butterfly camel cattle crab crocodile flatfish lamp maple_tree motorcycle otter sea shark
        television tractor"""
    test = """baby bed bicycle chimpanzee fox leopard man pickup_truck plain poppy rocket rose snail sweet_pepper table
        telephone wardrobe whale woman worm"""
