"""Where a benchmark's records lie: `records/<benchmark>/` in its output folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fsbench.contracts.layout import Layout
from fsbench.records.listing import Listing
from fsbench.records.record import Record
from fsbench.records.stored import Stored

LISTING = "listing.json"


class StoredLayout(Stored):
    """Class names and sizes, kept once for all the records that share them."""

    layout: Layout


@dataclass(frozen=True)
class Shelf:
    out: Path
    benchmark: str

    @classmethod
    def all_in(cls, out: Path) -> list[Self]:
        """The benchmarks that an output folder lists, by name."""
        return [cls(out, path.parent.name) for path in sorted(out.glob(f"records/*/{LISTING}"))]

    @property
    def folder(self) -> Path:
        return self.out / "records" / self.benchmark

    @property
    def listing_path(self) -> Path:
        return self.folder / LISTING

    def record_path(self, row_id: str) -> Path:
        return self.folder / f"{row_id}.json"

    def layout_path(self, fingerprint: str) -> Path:
        return self.folder / "layouts" / f"{fingerprint}.json"

    def listing(self) -> Listing:
        return Listing.read(self.listing_path)

    def record(self, row_id: str) -> Record | None:
        path = self.record_path(row_id)
        return Record.read(path) if path.exists() else None

    def layout(self, fingerprint: str) -> Layout:
        return StoredLayout.read(self.layout_path(fingerprint)).layout

    def add(self, record: Record, layout: Layout) -> None:
        StoredLayout(layout=layout).write(self.layout_path(layout.fingerprint))
        record.write(self.record_path(record.id))

    def unlisted(self) -> list[Path]:
        """The records that the listing doesn't name."""
        listed = set(self.listing().row_ids()) if self.listing_path.exists() else set()
        return [path for path in sorted(self.folder.glob("*.json")) if path.name != LISTING and path.stem not in listed]
