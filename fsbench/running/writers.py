"""The built-in listeners that put results on disk."""

from pathlib import Path

from fsbench.boards.publish import publish
from fsbench.contracts.layout import Layout
from fsbench.records.listing import Listing
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.registry.hooks import hookimpl


class RecordWriter:
    @hookimpl
    def fsbench_row_finished(self, record: Record, layout: Layout, folder: Path) -> None:
        Shelf(folder, record.benchmark).add(record, layout)

    @hookimpl(tryfirst=True)
    def fsbench_benchmark_finished(self, listing: Listing, folder: Path) -> None:
        listing.write(Shelf(folder, listing.benchmark).listing_path)


class BoardWriter:
    @hookimpl
    def fsbench_benchmark_finished(self, listing: Listing, folder: Path) -> None:
        publish(folder, [listing.benchmark])
