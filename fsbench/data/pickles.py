"""Reading the pickles that datasets come in, without running what is in them."""

import pickle
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np

from fsbench.errors import FsbenchError, describe

ALLOWED = {
    ("_codecs", "encode"),
    ("builtins", "list"),
    ("collections", "OrderedDict"),
    ("collections", "defaultdict"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}
# NumPy pickles an array as an empty one that is then filled. The real constructor would also take raw pointers.
STAND_INS = {
    ("numpy", "ndarray"): "ndarray",
    ("numpy._core.multiarray", "_reconstruct"): lambda *_: np.empty(0, np.int8),
}


class PlainDataUnpickler(pickle.Unpickler):
    """Builds containers, numbers, text and NumPy arrays, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core").replace("__builtin__", "builtins")
        if (module, name) in STAND_INS:
            return STAND_INS[module, name]
        if (module, name) not in ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data and arrays are loaded")
        return super().find_class(module, name)


def read_pickle(source: Path | IO[bytes]) -> Any:
    """Load a Python 2 or 3 pickle of plain data and NumPy arrays."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            return PlainDataUnpickler(file, encoding="latin1").load()
    except MemoryError as error:
        raise FsbenchError(f"{source.name} is damaged or too large for memory. Use another layout.") from error
    except Exception as error:  # Damaged pickles fail in every way.
        name = source if isinstance(source, Path) else source.name
        raise FsbenchError(
            f"can't read {name}: {describe(error)}. Get a fresh copy, or save it as plain arrays."
        ) from error
