"""The packs in which few-shot code passes small images around: a file or two for each split."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fsbench import FsbenchError, Split, converted, read_pickle
from fsbench_plugins.datasets.readers.arrays import array_pieces, labelled
from fsbench_plugins.datasets.readers.files import listing
from fsbench_plugins.datasets.readers.splits import split_named

PACK = re.compile(
    r"(.*[-_])?(?P<split>train|val|validation|test)(_images\.npz|_images_png\.pkl|\.pkl|\.pickle)", re.IGNORECASE
)
# Further images of the training classes, for another protocol.
EXTRA_IMAGES = ("train_phase_val", "train_phase_test")
IMAGES_PER_PIECE = 1024


def read_packs(root: Path, bgr: bool = False) -> dict[str, Split]:
    """The splits that `root` holds as packs, if any."""
    packs: dict[str, Path] = {}
    for name in listing(root)[1]:
        if (match := PACK.fullmatch(name)) and not any(extra in name for extra in EXTRA_IMAGES):
            split = split_named(match["split"]) or ""
            if packs.setdefault(split, root / name) != root / name:
                raise FsbenchError(f"{packs[split]} and {root / name} are both the {split} split. Keep one.")
    return {split: converted(_read, *_files_of(pack), split=split, bgr=bgr) for split, pack in packs.items()}


def _files_of(pack: Path) -> list[Path]:
    stem, has_labels_apart, _ = pack.name.partition("_images")
    return [pack, pack.with_name(f"{stem}_labels.pkl")] if has_labels_apart else [pack]


def _read(pack: Path, labels_file: Path | None = None, *, split: str, bgr: bool) -> Iterator[Split]:
    record = read_pickle(labels_file or pack)
    record = {key.decode() if isinstance(key, bytes) else key: value for key, value in record.items()}
    if pack.suffix == ".npz":
        pieces = array_pieces(pack, "images")
    else:
        images = read_pickle(pack) if labels_file else record["image_data" if "image_data" in record else "data"]
        pieces = (images[start : start + IMAGES_PER_PIECE] for start in range(0, len(images), IMAGES_PER_PIECE))
    return labelled((_as_images(piece, bgr) for piece in pieces), _labels(record, split))


def _labels(record: dict[str, Any], split: str) -> list[Any]:
    if "class_dict" in record:
        names = {int(row): name for name, rows in record["class_dict"].items() for row in rows}
        return [names[row] for row in range(len(names))]
    numbers = np.ravel(record["label_specific" if "label_specific" in record else "labels"]).tolist()
    names = {number: name for name, number in record.get("catname2label", {}).items()}
    names = names or dict(enumerate(record.get("label_specific_str", ())))
    # Numbers may start again in each split.
    return [names.get(number, f"{split}-{number:03}") for number in numbers]


def _as_images(piece: Any, bgr: bool) -> Any:
    if getattr(piece, "ndim", 0) == 4:
        if piece.dtype != np.uint8:
            raise FsbenchError(f"its images are {piece.dtype}, not uint8. Use the pack as it was published.")
    else:
        piece = [np.asarray(png).tobytes() if not isinstance(png, bytes) else png for png in piece]
        if bgr:
            piece = np.array([Image.open(io.BytesIO(png)).convert("RGB") for png in piece])
    return piece[..., ::-1] if bgr else piece
