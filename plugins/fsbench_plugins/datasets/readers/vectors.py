"""Files of features."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench import FsbenchError, Split, converted, read_pickle
from fsbench_plugins.datasets.readers.npz import ROWS_PER_PIECE, array_names, array_pieces, labelled
from fsbench_plugins.datasets.readers.parquet import pieces_of
from fsbench_plugins.datasets.readers.splits import refuse_mixed_splits
from fsbench_plugins.datasets.readers.tables import find_column

FEATURE_NAMES = ("features", "embedding", "embeddings", "feature", "feats", "x")
LABEL_NAMES = ("labels", "label", "class_name", "targets", "y")
HOW_TO_SAVE = "Save it with `numpy.savez(path, features=..., labels=...)`."


def read_features(file: Path) -> Split:
    readers = {".npz": _npz, ".safetensors": _safetensors, ".parquet": _parquet}
    readers |= dict.fromkeys([".pickle", ".pkl", ".plk"], _pickle)
    # EasyFSL names its files .parquet.gzip.
    for suffix in reversed(file.suffixes):
        if read := readers.get(suffix.lower()):
            return converted(_as_floats, file, read_file=read)
    raise FsbenchError(f"{file} is not named as one of {', '.join(readers)}. {HOW_TO_SAVE}")


def _as_floats(file: Path, read_file: Callable[[Path], Iterator[Split]]) -> Iterator[Split]:
    for piece in read_file(file):
        if piece.items.dtype.kind not in "biuf" or piece.items.ndim < 2:
            found = f"{piece.items.dtype} with {piece.items.ndim} axes"
            raise FsbenchError(f"the features are {found}. Give numbers, in a row of one length for each image.")
        # Bytes would be taken for pixels.
        yield replace(piece, items=piece.items.astype(np.float32)) if piece.items.dtype == np.uint8 else piece


def _npz(file: Path) -> Iterator[Split]:
    if not zipfile.is_zipfile(file):
        raise FsbenchError(f"it is not an npz file, or is cut short. {HOW_TO_SAVE}")
    present = array_names(file)
    features, labels = _choose(present)

    def column(name: str) -> list[Any]:
        return [value for piece in array_pieces(file, name) for value in piece.tolist()]

    refuse_mixed_splits(present, column)
    classes, names = column(labels), column("names") if "names" in present else []
    # With another length, `names` is something else, such as the names of the classes.
    return labelled(array_pieces(file, features), classes, names if len(names) == len(classes) else None)


def _safetensors(file: Path) -> Iterator[Split]:
    from safetensors import safe_open

    with safe_open(file, "pt") as tensors:  # NumPy has no bfloat16.
        features, labels = _choose(tensors.keys())
        refuse_mixed_splits(tensors.keys(), lambda name: tensors.get_tensor(name).tolist())
        rows = tensors.get_slice(features)
        count = rows.get_shape()[0]
        pieces = (rows[at : min(at + ROWS_PER_PIECE, count)].float().numpy() for at in range(0, count, ROWS_PER_PIECE))
        yield from labelled(pieces, tensors.get_tensor(labels).tolist())


def _parquet(file: Path) -> Iterator[Split]:
    for embeddings, labels in pieces_of(file, FEATURE_NAMES, LABEL_NAMES):
        if len(lengths := embeddings.value_lengths().unique()) > 1:
            raise FsbenchError(f"its embeddings have the lengths {lengths.tolist()[:2]}. Give them all one length.")
        values = embeddings.flatten().to_numpy(zero_copy_only=False)
        yield Split(values.reshape(len(embeddings), -1), labels.to_pylist())


def _pickle(file: Path) -> Iterator[Split]:
    if not isinstance(classes := read_pickle(file), dict) or classes.keys() & {*FEATURE_NAMES[:-1]}:
        raise FsbenchError(f"it is not a dict from each class to its features. {HOW_TO_SAVE}")
    for label, features in classes.items():
        yield Split(np.asarray(features), [label] * len(features))


def _choose(present: Sequence[str]) -> tuple[str, str]:
    features, labels = find_column(present, FEATURE_NAMES), find_column(present, LABEL_NAMES)
    if features is None or labels is None:
        raise FsbenchError(f"it holds {', '.join(present) or 'nothing'}, not `features` and `labels`. {HOW_TO_SAVE}")
    return present[features], present[labels]
