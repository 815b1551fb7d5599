"""The built-in listener that puts results on disk."""

from dataclasses import dataclass
from pathlib import Path

from fsbench.boards.publish import publish
from fsbench.contracts.layout import Layout
from fsbench.records.listing import Listing
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.registry.hooks import hookimpl


@dataclass(eq=False)
class Writer:
    """It goes before other listeners, so that one that fails loses no result."""

    with_boards: bool = True

    @hookimpl(tryfirst=True)
    def fsbench_row_finished(self, record: Record, layout: Layout, folder: Path) -> None:
        Shelf(folder, record.benchmark).add(record, layout)

    @hookimpl(tryfirst=True)
    def fsbench_benchmark_finished(self, listing: Listing, folder: Path) -> None:
        listing.write(Shelf(folder, listing.benchmark).listing_path)
        if self.with_boards:
            publish(folder, [listing.benchmark])
