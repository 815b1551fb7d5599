"""Episodes that are listed and not drawn, as image numbers."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from fsbench.episodes.episodic import IMAGES_PER_DRAW
from fsbench.episodes.ragged import batches, by_shape, ranges
from fsbench.episodes.sampler import Draw, Integers
from fsbench.errors import FsbenchError
from fsbench.files import write_atomically

FORMAT = 1
MAX_BYTES = 2**30
# Images' numbers of uses may vary this many times as much as random draws would make them, beyond chance.
MOST_DISPERSION = 1.25


@dataclass(frozen=True, eq=False)
class EpisodeTable:
    """Flat arrays, which run episode by episode and, within one, class by class."""

    ways: Integers  # for each episode
    classes: Integers  # for each class of each episode, as are the next two
    shots: Integers
    queries: Integers
    support: Integers
    query: Integers

    def draws(self, seed: int) -> Iterator[Draw]:
        """Whatever order the queries were listed in, they come shuffled."""
        first_class, first_shot, first_query = (np.cumsum(n) - n for n in (self.ways, self.shots, self.queries))
        for ways in np.unique(self.ways):
            numbers = np.flatnonzero(self.ways == ways)
            cells = first_class[numbers, None] + np.arange(ways)
            for part in by_shape(self.shots[cells], self.queries[cells], IMAGES_PER_DRAW):
                own = cells[part]
                shots, queries = self.shots[own], self.queries[own]
                support = self.support[ranges(first_shot[own], shots)]
                query = self.query[ranges(first_query[own], queries)]
                yield from batches(numbers[part], self.classes[own], support, shots, query, queries, seed)

    def looks_random(self, sizes: Sequence[int]) -> bool:
        """Whether a class's images serve about equally often, in the support and in the queries."""
        size = np.array(sizes)
        chance = 5 * np.sqrt(2 / max(1, (size[np.unique(self.classes)] - 1).sum()))
        for images, taken in (self.support, self.shots), (self.query, self.queries):
            uses = np.bincount(images, minlength=size.sum())
            spread = (uses**2).sum() - (np.bincount(self.classes, taken, len(size)) ** 2 / size).sum()
            if spread > (MOST_DISPERSION + chance) * (taken * (1 - taken / size[self.classes])).sum() + 1e-6:
                return False
        return True

    def fingerprint(self) -> str:
        content = hashlib.sha256()
        for array in vars(self).values():
            content.update(hashlib.sha256(array.astype("<i4").tobytes()).digest())
        return content.hexdigest()[:32]

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            name: array.astype(np.min_scalar_type(array.max())) for name, array in vars(self).items()
        }
        np.savez_compressed(buffer := io.BytesIO(), format=FORMAT, **arrays)
        write_atomically(path, buffer.getvalue())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The table that was saved at `path`, which is named after its fingerprint."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES // 2**20} MB")
            with np.load(path) as arrays:
                if (found := int(arrays["format"])) > FORMAT:
                    raise FsbenchError(
                        f"{path} has format {found}, and this release reads up to {FORMAT}. Upgrade fsbench."
                    )
                table = cls(*(arrays[field.name].astype(np.int64) for field in fields(cls)))
            if table.fingerprint() != path.stem:
                raise ValueError("it holds other episodes than its name says")
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise FsbenchError(
                f"{path} is missing or damaged: {error}. Restore it, or run its benchmark again."
            ) from None
        return table
