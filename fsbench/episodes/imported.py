"""The `episode-file` protocol."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from fsbench.contracts.layout import Layout
from fsbench.contracts.protocol import Scores
from fsbench.episodes.episodic import Episodic
from fsbench.episodes.reading import read_episodes
from fsbench.episodes.sampler import Draw
from fsbench.episodes.table import EpisodeTable
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from fsbench.data.pool import Pool
    from fsbench.statistics import Estimates


class ImportedEpisodes(Episodic):
    """Episodes from a CSV file with the columns `episode`, `role`, `class`, and `image` or `row`.

    `fsbench episodes` writes such files, and other code can too.
    """

    path: Path | Annotated[list[Path], Field(min_length=1)]
    """A list gives a table for each file, under the file's name."""
    fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{32}$")] | None = None
    """A digest of the episodes, which records hold. Give it to refuse a file that lists others."""

    def __post_init__(self) -> None:
        if isinstance(self.path, list) and len({path.stem for path in self.path}) < len(set(self.path)):
            raise ValueError("a table takes its file's name, and two files share one. Rename one of them")

    def settings(self) -> list[Self]:
        return [replace(self, path=path) for path in self.path] if isinstance(self.path, list) else [self]

    def title(self) -> str:
        return self._file.stem

    @property
    def count(self) -> int:
        return len(self._table.ways)

    def check_tuning(self, metric: str) -> None:
        raise FsbenchError(
            "tuning needs episodes of the validation classes, and an episode file lists only those of the test. "
            "Tune under the protocol `episodes`, and give this entry the values that it chooses."
        )

    def bound(self, pool: Pool) -> Self:
        table = read_episodes(self._file, pool)
        if self.fingerprint not in (None, found := table.fingerprint()):
            raise FsbenchError(
                f"the episodes in {self._file} have the fingerprint {found}. Restore the file, or change `fingerprint`."
            )
        return replace(self, fingerprint=found)._holding(table)

    def draws(self, sizes: Sequence[int]) -> Iterator[Draw]:
        return self._table.draws(self.seed)

    def estimates(self, scores: Scores, layout: Layout) -> Estimates:
        estimates = super().estimates(scores, layout)
        if estimates.reason or self._table.looks_random(layout.sizes):
            return estimates
        reason = (
            "These episodes favour some images of a class over others, so they can't show how much the score depends "
            "on the images. Draw each episode's images at random from the whole class."
        )
        return replace(estimates, images=None, reason=reason)

    def keep(self, folder: Path) -> None:
        with suppress(FsbenchError):
            EpisodeTable.load(self._kept_in(folder))
            return
        self._table.save(self._kept_in(folder))

    @classmethod
    def restored(cls, parameters: Mapping[str, Any], folder: Path) -> Self:
        setting = cls(**parameters)
        return setting._holding(EpisodeTable.load(setting._kept_in(folder)))

    @property
    def _file(self) -> Path:
        assert isinstance(self.path, Path), "call settings() first"
        return self.path

    def _kept_in(self, folder: Path) -> Path:
        return folder / "episodes" / f"{self.fingerprint}.npz"

    def _holding(self, table: EpisodeTable) -> Self:
        self._table = table
        return self
