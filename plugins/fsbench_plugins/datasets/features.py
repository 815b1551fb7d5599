from pathlib import Path
from typing import TYPE_CHECKING

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.paths import existing
from fsbench_plugins.datasets.readers.splits import Divisible
from fsbench_plugins.datasets.readers.vectors import read_features

if TYPE_CHECKING:
    from fsbench import Classifier


class Features(Divisible):
    """Features that you have already extracted: `features` and `labels` in npz or safetensors, or EasyFSL's files."""

    path: Path
    """The test classes, or with `split` all of them."""
    train: Path | None = None
    """The base classes, for methods that look at them."""
    val: Path | None = None
    """The validation classes, for tuning."""
    head: Path | None = None
    """For class addition: the classifier of these features, as `weight`, `bias` and `classes` in npz or safetensors."""

    def load(self) -> dict[str, Split]:
        paths = {"train": self.train, "val": self.val, "test": self.path}
        parts = {name: read_features(existing(path)) for name, path in paths.items() if path}
        if len(shapes := {part.items.shape[1:] for part in parts.values()}) > 1:
            sizes = " and ".join("×".join(map(str, shape)) for shape in sorted(shapes))
            raise FsbenchError(f"the files hold features of the sizes {sizes}. Extract them all with one backbone.")
        # Shared labels here mostly mean that each file counts from 0, so the advice to join the files would be wrong.
        return self.divided(parts) if self.split else parts

    def classifier(self) -> "Classifier | None":
        from fsbench_plugins.datasets.readers.heads import read_head  # It needs torch, which listing data doesn't.

        return read_head(existing(self.head)) if self.head else None
