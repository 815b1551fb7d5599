"""A file that holds a classifier's last layer."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file

from fsbench import Classifier, FsbenchError

HOW_TO_SAVE = "Save it with `numpy.savez(path, weight=..., bias=..., classes=...)`."


def read_head(file: Path) -> Classifier:
    try:
        arrays: dict[str, Any] = _npz(file) if zipfile.is_zipfile(file) else load_file(file)
        if "weight" not in arrays:
            raise ValueError(f"it holds {', '.join(arrays) or 'nothing'}, and no `weight`")
        classes = arrays["classes"].tolist() if "classes" in arrays else None
        return Classifier.of(arrays["weight"], arrays.get("bias"), classes)
    except (OSError, ValueError, TypeError, SafetensorError, zipfile.BadZipFile) as error:
        raise FsbenchError(f"{file} can't be read as a classifier head ({error}). {HOW_TO_SAVE}") from error


def _npz(file: Path) -> dict[str, Any]:
    with np.load(file) as arrays:
        return dict(arrays)
