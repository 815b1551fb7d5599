"""Bringing output folders into line with a suite, from the records that they have. Needs no data or torch."""

from pathlib import Path

from fsbench.boards.publish import publish
from fsbench.records.shelf import Shelf
from fsbench.registry.index import providers
from fsbench.registry.local import local_files
from fsbench.suite.model import Suite
from fsbench.suite.rows import rows_of


def rebuild(suite: Suite) -> list[Shelf]:
    """List and publish each of the suite's benchmarks that has been run, and return their shelves."""
    shelves = {benchmark: Shelf(benchmark.folder, benchmark.name) for benchmark in suite.benchmarks.values()}
    shelves = {benchmark: shelf for benchmark, shelf in shelves.items() if shelf.folder.is_dir()}
    # The suite's own files most likely import torch, so they are loaded only for a protocol.
    is_installed = {benchmark.protocol.name for benchmark in shelves} <= {each.name for each in providers("protocol")}
    with local_files([] if is_installed else suite.plugins):
        for benchmark, shelf in shelves.items():
            rows_of(benchmark).listing.write(shelf.listing_path)
        for folder in dict.fromkeys(shelf.out for shelf in shelves.values()):
            publish(folder)
    return list(shelves.values())


def orphans(suite: Suite, folders: set[Path]) -> list[Path]:
    """The records in `folders` that the suite no longer names: those of changed entries and of removed benchmarks."""
    found = []
    for shelf in (shelf for folder in sorted(folders) for shelf in Shelf.all_in(folder)):
        if shelf.benchmark in suite.benchmarks:
            found += shelf.unlisted()
        elif suite.place.file and shelf.listing().suite == suite.place.file.name:
            found += sorted(shelf.folder.glob("*.json"))
    return found
