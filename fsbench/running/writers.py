"""The built-in listener that puts results on disk."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fsbench.boards.publish import publish
from fsbench.contracts.layout import Layout
from fsbench.files import DRAFT
from fsbench.records.listing import Listing
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.registry.hooks import hookimpl

# No run takes this long to write one file.
ABANDONED_SECONDS = 3600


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
        _remove_abandoned_drafts(Shelf(folder, listing.benchmark))


def _remove_abandoned_drafts(shelf: Shelf) -> None:
    """A run that is killed in the middle of a write leaves one."""
    for folder in (shelf.out, shelf.folder, shelf.folder / "layouts", shelf.out / "plots" / shelf.benchmark):
        for draft in folder.glob(".*.partial"):
            with suppress(OSError):
                if DRAFT.fullmatch(draft.name) and time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                    draft.unlink()
