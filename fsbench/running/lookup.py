"""Finding the results that a command names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fsbench.errors import FsbenchError
from fsbench.records.shelf import Shelf
from fsbench.running.rebuild import shelves_of
from fsbench.suite.model import Suite, read_suite


@dataclass(frozen=True)
class Results:
    suite: Suite | None
    shelves: list[Shelf]
    folders: set[Path]
    """The output folders that hold boards. With a suite, also those where its removed benchmarks may lie."""

    @classmethod
    def at(cls, source: Path, out: Path | None) -> Self:
        """Those of a suite file that was run to `out`, or of an output folder."""
        if source.is_dir():
            if out:
                raise FsbenchError(f"{source} is an output folder already. Leave out --out, or name a suite file.")
            results = cls(None, Shelf.all_in(source), {source})
        else:
            suite = read_suite(source, out)
            shelves = list(shelves_of(suite).values())
            possible = {each.folder for each in suite.benchmarks.values()}
            possible.add((out or suite.place.folder / "leaderboard").absolute())
            used = {folder for folder in possible if (folder / "results.csv").exists()}
            results = cls(suite, shelves, used | {shelf.out for shelf in shelves})
        if not (results.folders if results.suite else results.shelves):
            raise FsbenchError(f"there are no records for {source} yet. Make some with `fsbench run`.")
        return results
