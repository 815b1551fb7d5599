"""Where a benchmark's records lie: `records/<benchmark>/` in its output folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import model_validator

from fsbench.contracts.layout import Layout
from fsbench.errors import FsbenchError
from fsbench.records.listing import Listing
from fsbench.records.record import Record
from fsbench.records.stored import REMEDY, Stored
from fsbench.records.submission import ATTESTATIONS, SUBMISSIONS, Entrant, Submission

LISTING = "listing.json"


class StoredLayout(Stored):
    """Class names and sizes, kept once for all the records that share them."""

    layout: Layout

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        classes, sizes, families = self.layout.classes, self.layout.sizes, self.layout.families
        if not len(classes) == len(sizes) == len(families or sizes) or min(sizes, default=0) < 1:
            raise ValueError("its classes and sizes don't match")
        return self


@dataclass(frozen=True)
class Shelf:
    out: Path
    benchmark: str

    @classmethod
    def all_in(cls, out: Path) -> list[Self]:
        """The benchmarks that have a board in an output folder, by name. A lost listing doesn't hide one."""
        shelves = [cls(out, name) for name in sorted(folder.name for folder in out.glob("records/*/"))]
        return [shelf for shelf in shelves if shelf.listing_path.exists() or shelf.page.exists()]

    @property
    def page(self) -> Path:
        return self.out / f"{self.benchmark}.md"

    @property
    def folder(self) -> Path:
        return self.out / "records" / self.benchmark

    @property
    def listing_path(self) -> Path:
        return self.folder / LISTING

    def record_path(self, row_id: str) -> Path:
        """A submitted record's id has its submission's name in front, with a slash."""
        name, _, own_id = row_id.rpartition("/")
        return (
            Submission(self.out, self.benchmark, name).record_path(own_id) if name else self.folder / f"{row_id}.json"
        )

    @property
    def sources(self) -> list[Path]:
        """The folders that its board is made from."""
        return [self.folder, self.out / SUBMISSIONS / self.benchmark, self.out / ATTESTATIONS / self.benchmark]

    def entrants(self) -> list[Entrant]:
        return [Entrant(each, each.attestation) for each in Submission.all_for(self.out, self.benchmark)]

    def layout_path(self, fingerprint: str) -> Path:
        return self.folder / "layouts" / f"{fingerprint}.json"

    def listing(self) -> Listing:
        listing = Listing.read(self.listing_path)
        _check_name(self.listing_path, listing.benchmark, self.benchmark)
        return listing

    def record(self, row_id: str) -> Record | None:
        path = self.record_path(row_id)
        if not path.exists():
            return None
        record = Record.read(path)
        _check_name(path, record.id, row_id)
        return record

    def layout(self, fingerprint: str) -> Layout:
        path = self.layout_path(fingerprint)
        layout = StoredLayout.read(path).layout
        _check_name(path, layout.fingerprint, fingerprint)
        return layout

    def add(self, record: Record, layout: Layout) -> None:
        StoredLayout(layout=layout).write(self.layout_path(layout.fingerprint))
        record.write(self.record_path(record.id))

    def record_paths(self) -> list[Path]:
        return [path for path in sorted(self.folder.glob("*.json")) if path.name != LISTING]

    def unlisted(self) -> list[Path]:
        """The records that the listing doesn't name."""
        listed = set(self.listing().row_ids()) if self.listing_path.exists() else set()
        return [path for path in self.record_paths() if path.stem not in listed]

    def unused_files(self) -> list[Path]:
        """The layouts, and the files that protocols keep under a fingerprint, that no listed record refers to."""
        records = list(filter(None, map(self.record, self.listing().row_ids())))
        records += (r for each in self.entrants() if each.status != "failed" for r in each.submission.records.values())
        used = {str(name) for record in records for name in (record.fingerprint, *record.protocol.parameters.values())}
        return [path for path in sorted(self.folder.glob(f"*/{'[0-9a-f]' * 32}.*")) if path.stem not in used]


def _check_name(path: Path, found: str, expected: str) -> None:
    """A file copied over another would put its scores under the other's label."""
    if found != expected:
        raise FsbenchError(f"{path} is misplaced: it holds '{found}', not '{expected}'. {REMEDY}")
