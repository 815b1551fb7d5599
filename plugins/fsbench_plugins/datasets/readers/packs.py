"""The packs in which few-shot code passes small images around: a file or two for each split."""

import fnmatch
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from fsbench import FsbenchError, Split, converted, list_folder, read_pickle
from fsbench_plugins.datasets.readers.npz import array_pieces, in_pieces, labelled
from fsbench_plugins.datasets.readers.splits import split_named

PACK = re.compile(
    r"(.*[-_])?(?P<split>train|val|validation|test)(_images\.npz|_images_png\.pkl|_data\.hdf5|\.pkl|\.pickle)"
)
# Further images of the training classes, for another protocol.
EXTRA_IMAGES = ("train_phase_val", "train_phase_test")
Colours = Literal["auto", "rgb", "bgr"]
Pieces = Callable[[], Iterator[Any]]  # Each call goes through the images anew.


def read_packs(root: Path, colours: Colours = "rgb", pattern: str = "*") -> dict[str, Split]:
    """The splits that `root` holds as packs, if any."""
    packs: dict[str, Path] = {}
    names = fnmatch.filter(list_folder(root).files, pattern)
    for name in names:
        is_unpacked_copy = name.endswith(".npz") and name.replace(".npz", "_png.pkl") in names
        if (match := PACK.fullmatch(name)) and not is_unpacked_copy and not any(part in name for part in EXTRA_IMAGES):
            split = split_named(match["split"]) or ""
            if packs.setdefault(split, root / name) != root / name:
                raise FsbenchError(f"{packs[split]} and {root / name} are both the {split} split. Keep one.")
    return {split: converted(_read, *_files_of(pack), split=split, colours=colours) for split, pack in packs.items()}


def _files_of(pack: Path) -> list[Path]:
    stem, has_labels_apart, _ = pack.name.partition("_images")
    return [pack, pack.with_name(f"{stem}_labels.pkl")] if has_labels_apart else [pack]


def _read(pack: Path, labels_file: Path | None = None, *, split: str, colours: Colours) -> Iterator[Split]:
    pieces, labels = _open_hdf5(pack) if pack.suffix == ".hdf5" else _open_pickled(pack, labels_file, split)
    is_reversed = colours == "bgr" or (colours == "auto" and _is_bluer_than_red(map(_as_images, pieces())))
    images = map(_as_images, pieces())
    return labelled((_decoded(piece)[..., ::-1] for piece in images) if is_reversed else images, labels)


def _open_pickled(pack: Path, labels_file: Path | None, split: str) -> tuple[Pieces, list[Any]]:
    record = read_pickle(labels_file or pack)
    if pack.suffix == ".npz":
        return partial(array_pieces, pack, "images"), _labels(record, split)
    images = read_pickle(pack) if labels_file else record["image_data" if "image_data" in record else "data"]
    return partial(in_pieces, images), _labels(record, split)


def _open_hdf5(pack: Path) -> tuple[Pieces, list[Any]]:
    try:
        import h5py
    except ImportError as error:
        raise FsbenchError("reading HDF5 takes h5py. Run `pip install h5py`.") from error
    classes = h5py.File(pack)["datasets"]
    labels = [name for name, images in classes.items() for _ in range(len(images))]
    return lambda: (images[:] for images in classes.values()), labels


def _labels(record: dict[str, Any], split: str) -> list[Any]:
    if "class_dict" in record:
        names = {int(row): name for name, rows in record["class_dict"].items() for row in rows}
        return [names[row] for row in range(len(names))]
    numbers = np.ravel(record["label_specific" if "label_specific" in record else "labels"]).tolist()
    names = {number: name for name, number in record.get("catname2label", {}).items()}
    names = names or dict(enumerate(record.get("label_specific_str", ())))
    # Numbers may start again in each split.
    return [names.get(number, f"{split}-{number:03}") for number in numbers]


def _as_images(piece: Any) -> Any:
    """A uint8 array, or a list of PNGs."""
    if not isinstance(piece[0], bytes) and piece[0].dtype != np.uint8:
        raise FsbenchError(f"its images are {piece[0].dtype}, not uint8. Use the pack as it was published.")
    return np.asarray(piece) if np.ndim(piece[0]) == 3 else [bytes(png) for png in piece]


def _decoded(images: Any) -> Any:
    if isinstance(images, np.ndarray):
        return images
    return np.array([Image.open(io.BytesIO(png)).convert("RGB") for png in images])


def _is_bluer_than_red(pieces: Iterable[Any]) -> bool:
    """OpenCV wrote some packs as BGR. Over many ImageNet classes, red is well above blue."""
    red, _, blue = np.mean([_decoded(piece[::64]).mean(axis=(0, 1, 2)) for piece in pieces], axis=0)
    return blue > red
