"""The part of a page that gives the lengths of each entry's features."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from fsbench.boards.markdown import LEFT, RIGHT, grid, unbroken
from fsbench.boards.model import Board
from fsbench.boards.text import markdown
from fsbench.records.record import Record, Spread

SPLITS = {"train": "Training", "val": "Validation", "test": "Test"}
METHOD = (
    "The mean length of the feature vectors, with its standard deviation over images, on up to 1,000 evenly spaced "
    "images of each split's classes. Both are averaged over the seeds."
)


def norms_section(board: Board) -> Iterator[str]:
    if not board.listing.shows_norms:
        return
    # Settings share their features, unless tuning chose other weights for each.
    lines: dict[tuple[str, ...], list[str]] = {}
    for entries in board.across_settings(board.metrics[0]).values():
        for label, rows in entries.items():
            for setting, row in rows.items():
                lines.setdefault((label, *(_cell(row.records, split) for split in SPLITS)), []).append(setting)
    cells = (
        [markdown(label + f" ({', '.join(settings)})" * (settings != board.listing.settings)), *norms]
        for (label, *norms), settings in lines.items()
    )
    yield from ("## Norms", METHOD, grid([("Entry", LEFT), *((name, RIGHT) for name in SPLITS.values())], cells))


def _cell(records: Sequence[Record], split: str) -> str:
    known = [norms for record in records if (norms := _norms(record, split))]
    if not known:
        return "–"
    mean, deviation = map(fmean, zip(*known, strict=True))
    return unbroken(f"{mean:.4g} (sd {deviation:.3g})")


def _norms(record: Record, split: str) -> Spread | None:
    if split == "test":
        return record.norms
    return record.training[-1].norms.get(split) if record.training else None
