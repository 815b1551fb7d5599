"""Submissions on a board: their entries beside the suite's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from fsbench.records.listing import ListedEntry, Listing
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.records.submission import Entrant


@dataclass(frozen=True)
class Field:
    """All who take part in a benchmark."""

    listing: Listing
    """The suite's entries, and then the submitted ones."""
    submitted: dict[str, Entrant]
    """By label."""
    refused: list[Entrant]
    """Those whose verification failed. Their records aren't read."""

    @classmethod
    def of(cls, shelf: Shelf, entrants: Sequence[Entrant] | None = None) -> Self:
        """With `entrants` in place of the shelf's own, if they are given."""
        listing, entrants = shelf.listing(), shelf.entrants() if entrants is None else entrants
        submitted = dict(_labelled(listing, [each for each in entrants if each.status != "failed"]))
        entries = listing.entries + [_entry(listing, label, entrant) for label, entrant in submitted.items()]
        refused = [each for each in entrants if each.status == "failed"]
        return cls(listing.model_copy(update={"entries": entries}), submitted, refused)

    def records(self, shelf: Shelf) -> dict[str, Record]:
        """By the ids of the listing."""
        submitted = {row: record for entrant in self.submitted.values() for row, record in _records(entrant).items()}
        found = ((row, submitted.get(row) or shelf.record(row)) for row in self.listing.row_ids())
        return {row: record for row, record in found if record}


def _records(entrant: Entrant) -> dict[str, Record]:
    """Under ids that begin with the submission's name, since two entries that are written alike share an id."""
    name, records = entrant.submission.name, entrant.submission.records.values()
    by_seed = sorted(records, key=lambda record: record.seed)
    return {f"{name}/{record.id}": record.model_copy(update={"id": f"{name}/{record.id}"}) for record in by_seed}


def _labelled(listing: Listing, entrants: Sequence[Entrant]) -> Iterator[tuple[str, Entrant]]:
    """Submitters can't see each other's open pull requests, so labels may clash. Names can't."""
    taken = {entry.label for entry in listing.entries}
    wanted = Counter(entrant.submission.manifest.label for entrant in entrants)
    for entrant in entrants:
        label = entrant.submission.manifest.label
        is_shared = wanted[label] > 1
        while is_shared or label in taken:
            label, is_shared = f"{label} ({entrant.submission.name})", False
        taken.add(label)
        yield label, entrant


def _entry(listing: Listing, label: str, entrant: Entrant) -> ListedEntry:
    records = _records(entrant).values()
    rows = {setting: [record.id for record in records if record.setting == setting] for setting in listing.settings}
    return ListedEntry(
        label=label, family=label, point={}, note=f"{entrant.status} submission", published={}, rows=rows
    )
