"""CIFAR-10, CIFAR-100, and the two few-shot splits of CIFAR-100."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from fsbench import Archive, Preprocessing, Split, converted, read_pickle
from fsbench_plugins.datasets.readers.copies import read_copy
from fsbench_plugins.datasets.readers.packs import read_packs
from fsbench_plugins.datasets.readers.public import PublicDataset, Undivided
from fsbench_plugins.datasets.readers.splits import divide

PUBLISHER = "https://www.cs.toronto.edu/~kriz"
CITATION = "Krizhevsky. Learning Multiple Layers of Features from Tiny Images. 2009."
# The files of each Python release: the class names, the training batches, the test batch.
RELEASES = [("meta", "train", "test"), ("batches.meta", *(f"data_batch_{n}" for n in range(1, 6)), "test_batch")]


def read_cifar(root: Path) -> Split:
    for names in RELEASES:
        if any((root / name).is_file() for name in names):
            return converted(_read_batches, *(root / name for name in names))
    return read_copy(root)


def _read_batches(meta: Path, *batches: Path) -> Iterator[Split]:
    described = read_pickle(meta)
    level = "fine_" if "fine_label_names" in described else ""
    classes = described[f"{level}label_names"]
    for file in batches:
        batch = read_pickle(file)
        labels = [classes[number] for number in batch[f"{level}labels"]]
        held_out = [file == batches[-1]] * len(labels)
        yield Split(batch["data"].reshape(-1, 3, 32, 32), labels, names=batch["filenames"], held_out=held_out)


class Cifar10(Undivided):
    """CIFAR-10: 10 classes × 6,000 images at 32 px, with the official test images held out."""

    citation = CITATION
    preprocessing = Preprocessing(size=32, mean=(0.491, 0.482, 0.447), std=(0.247, 0.243, 0.262))
    augment = ("crop", "flip")
    origin = "cifar-10"
    folders = ("cifar-10-batches-py", "cifar10")
    archive = Archive(f"{PUBLISHER}/cifar-10-python.tar.gz", "md5:c58f30108f718f92721af3b95e74349a", folders[0])
    sizes: ClassVar = {"test": (10, 60_000)}
    is_balanced = True

    def read_whole(self, root: Path) -> Split:
        return read_cifar(root)


class FromCifar100(PublicDataset):
    preprocessing = Preprocessing(size=32, mean=(0.507, 0.487, 0.441), std=(0.267, 0.256, 0.276))
    augment = ("crop", "flip")
    origin = "cifar-100"
    folders: ClassVar[tuple[str, ...]] = ("cifar-100-python", "cifar100")
    archive = Archive(f"{PUBLISHER}/cifar-100-python.tar.gz", "md5:eb9058c3a382ffc7106e4002c42a8d85", folders[0])
    is_balanced = True


class Cifar100(FromCifar100, Undivided):
    """CIFAR-100: 100 classes × 600 images at 32 px, with the official test images held out."""

    citation = CITATION
    sizes: ClassVar = {"test": (100, 60_000)}

    def read_whole(self, root: Path) -> Split:
        return read_cifar(root)


class CifarSplit(FromCifar100):
    """CIFAR-100's train and test images together, 600 a class, divided by class."""

    val: ClassVar[str]
    test: ClassVar[str]
    pack_names: ClassVar[str]
    """What the files of this split's own packs are called. FC100's and CIFAR-FS's must not be mistaken."""

    def read(self, root: Path) -> dict[str, Split]:
        if any(root.glob(self.pack_names)):
            return read_packs(root, pattern=self.pack_names)
        split_of = dict.fromkeys(self.val.split(), "val") | dict.fromkeys(self.test.split(), "test")
        return divide(replace(read_cifar(root), held_out=None), lambda label: split_of.get(label, "train"))


class FC100(CifarSplit):
    """FC100: CIFAR-100 in 60 / 20 / 20 classes, split by superclass so that the test classes are far from the rest."""

    citation = "Oreshkin, Rodríguez and Lacoste. TADAM. NeurIPS 2018. Images: Krizhevsky 2009."
    folders = (*FromCifar100.folders, "FC100", "fc100")
    pack_names = "FC100_*.pickle"
    sizes: ClassVar = {"train": (60, 36_000), "val": (20, 12_000), "test": (20, 12_000)}

    # A superclass a line: large carnivores, large omnivores and herbivores, non-insect invertebrates, small mammals.
    val = """bear leopard lion tiger wolf
        camel cattle chimpanzee elephant kangaroo
        crab lobster snail spider worm
        hamster mouse rabbit shrew squirrel"""
    # Aquatic mammals, insects, medium mammals, people.
    test = """beaver dolphin otter seal whale
        bee beetle butterfly caterpillar cockroach
        fox porcupine possum raccoon skunk
        baby boy girl man woman"""


class CifarFS(CifarSplit):
    """CIFAR-FS: CIFAR-100 in 64 / 16 / 20 classes."""

    citation = (
        "Bertinetto, Henriques, Torr and Vedaldi. Meta-learning with Differentiable Closed-form Solvers. ICLR 2019. "
        "Images: Krizhevsky 2009."
    )
    folders = (*FromCifar100.folders, "CIFAR_FS", "cifar-fs")
    pack_names = "CIFAR_FS_*.pickle"
    sizes: ClassVar = {"train": (64, 38_400), "val": (16, 9_600), "test": (20, 12_000)}

    val = """beaver beetle butterfly camel cattle crab crocodile flatfish lamp maple_tree motorcycle otter sea shark
        television tractor"""
    test = """baby bed bicycle chimpanzee fox leopard man pickup_truck plain poppy rocket rose snail sweet_pepper table
        telephone wardrobe whale woman worm"""
