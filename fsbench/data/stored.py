"""Items that stay on disk until they are asked for, and know their digests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsbench.errors import FsbenchError

ENTRY = np.dtype([("file", "<i4"), ("start", "<i8"), ("stop", "<i8"), ("digest", "u1", 32)])


@dataclass(frozen=True, eq=False)
class Stored(Sequence[Any]):
    """Stretches of memory-mapped files. Indexing by an array and `+` select and join them without reading any."""

    files: tuple[NDArray[np.uint8], ...]
    entries: NDArray[Any]
    dtype: str
    item_shape: tuple[int, ...]
    """Empty for encoded images, which are given as bytes."""

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.item_shape

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            return replace(self, entries=self.entries[index])
        file, start, stop, _ = self.entries[index].item()
        content = self.files[file][start:stop]
        return content.view(self.dtype).reshape(self.item_shape) if self.item_shape else content.tobytes()

    def __add__(self, other: Stored) -> Stored:
        if (self.dtype, self.item_shape) != (other.dtype, other.item_shape):
            shapes = f"{self.item_shape} and {other.item_shape}"
            raise FsbenchError(f"the files hold items of different shapes, {shapes}. Give them all one shape.")
        entries = np.concatenate([self.entries, other.entries])
        entries["file"][len(self) :] += len(self.files)
        return replace(self, files=self.files + other.files, entries=entries)

    def as_array(self) -> NDArray[Any]:
        """All the items. That is a view of the file if they follow each other in it, and otherwise a copy."""
        files, starts, stops = self.entries["file"], self.entries["start"], self.entries["stop"]
        if (files == files[0]).all() and (starts[1:] == stops[:-1]).all():
            return self.files[files[0]][starts[0] : stops[-1]].view(self.dtype).reshape(self.shape)
        return np.stack(list(self))
