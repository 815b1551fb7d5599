"""Bringing output folders into line with a suite, from the records that they have. Needs no data or torch."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from fsbench.boards.publish import abandoned, folder_lock, mismatch, mismatches, publish
from fsbench.errors import FsbenchError
from fsbench.files import remove
from fsbench.records.shelf import Shelf
from fsbench.registry.index import providers
from fsbench.registry.local import local_files
from fsbench.suite.model import Benchmark, Suite, read_suite
from fsbench.suite.rows import rows_of


def shelves_of(suite: Suite) -> dict[Benchmark, Shelf]:
    """The suite's benchmarks that have been run."""
    return {each: each.shelf for each in suite.benchmarks.values() if each.shelf.folder.is_dir()}


def check_not_taken(suite: Suite, benchmarks: Collection[Benchmark]) -> None:
    """Refuse to replace a board that another suite file made, and still asks for."""
    for benchmark in benchmarks:
        if other := _other_owner(suite, benchmark.shelf):
            raise benchmark.place.error(
                f"the board '{benchmark.name}' in {benchmark.folder} belongs to {other}. "
                "Rename this benchmark, or choose another folder with --out."
            )


def _other_owner(suite: Suite, shelf: Shelf) -> str | None:
    with suppress(FsbenchError):  # There is no board yet, or the file that made it is gone.
        made_by, file = shelf.listing().suite, suite.place.file
        if file and made_by and made_by != file.name:
            return made_by if shelf.benchmark in read_suite(file.parent / made_by).benchmarks else None
    return None


def protocols_of(suite: Suite | None) -> AbstractContextManager[None]:
    """Load the suite's own files, but only for a protocol that isn't there yet: they most likely import torch."""
    needed = {benchmark.protocol.name for benchmark in shelves_of(suite)} if suite else set()
    lacks_one = not needed <= {provider.name for provider in providers("protocol")}
    return local_files(suite.plugins if suite and lacks_one else [])


def rebuild(suite: Suite) -> list[Shelf]:
    """List and publish each of the suite's benchmarks that has been run, and return their shelves."""
    shelves = shelves_of(suite)
    check_not_taken(suite, shelves)
    with protocols_of(suite):
        for shelf, listing in [(shelf, rows_of(benchmark).listing) for benchmark, shelf in shelves.items()]:
            listing.write(shelf.listing_path)
        for folder in dict.fromkeys(shelf.out for shelf in shelves.values()):
            publish(folder)
    return list(shelves.values())


def suite_mismatches(suite: Suite, folders: Collection[Path]) -> list[str]:
    """What `rebuild` would change, and the pages that have lost their records."""
    with protocols_of(suite):
        listings = (
            mismatch(shelf.listing_path, rows_of(benchmark).listing.text(), "the suite file")
            for benchmark, shelf in shelves_of(suite).items()
        )
        return [*filter(None, listings), *(problem for folder in sorted(folders) for problem in mismatches(folder))]


def orphans(suite: Suite, folders: Collection[Path]) -> list[Path]:
    """The records in `folders` that the suite no longer names: those of changed entries and of removed benchmarks."""
    return [
        path
        for shelf, is_removed in _own_shelves(suite, folders)
        for path in (shelf.record_paths() if is_removed else shelf.unlisted())
    ]


def prune(suite: Suite, folders: Collection[Path]) -> list[Path]:
    """Delete the orphans and all that only they needed, and return what went. Call `rebuild` first."""
    deleted: list[Path] = []
    with protocols_of(suite):
        for folder in sorted(folders):
            with folder_lock(folder):
                for shelf, is_removed in list(_own_shelves(suite, [folder])):
                    deleted += _delete([shelf.folder] if is_removed else shelf.unlisted() + shelf.unused_files())
                deleted += _delete(abandoned(folder))
                _delete([plots for plots in folder.glob("plots/*/") if not any(plots.iterdir())])
            publish(folder)
    return deleted


def _own_shelves(suite: Suite, folders: Collection[Path]) -> Iterator[tuple[Shelf, bool]]:
    """The shelves that this suite made, and whether it has since dropped or moved their benchmark."""
    named = {shelf.folder.resolve() for shelf in shelves_of(suite).values()}
    for shelf in (shelf for folder in sorted(folders) for shelf in Shelf.all_in(folder)):
        with suppress(FsbenchError):  # Publishing reports a damaged listing.
            made_by, is_named = shelf.listing().suite, shelf.folder.resolve() in named
            if is_named or (suite.place.file and made_by == suite.place.file.name):
                yield shelf, not is_named


def _delete(paths: list[Path]) -> list[Path]:
    for path in paths:
        remove(path)
    return paths
