"""Reading the pickles that datasets come in, without running what is in them."""

import pickle
from pathlib import Path
from typing import Any

from fsbench.errors import FsbenchError, describe

ALLOWED = {
    ("_codecs", "encode"),
    ("collections", "OrderedDict"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class PlainDataUnpickler(pickle.Unpickler):
    """Builds containers, numbers, text and NumPy arrays, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if (module, name) not in ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data and arrays are loaded")
        return super().find_class(module, name)


def read_pickle(path: Path) -> Any:
    """Load a Python 2 or 3 pickle of plain data and NumPy arrays."""
    try:
        with path.open("rb") as file:
            return PlainDataUnpickler(file, encoding="latin1").load()
    except Exception as error:  # Damaged pickles fail in every way.
        raise FsbenchError(f"can't read {path}: {describe(error)}. Replace it with a fresh copy.") from error
