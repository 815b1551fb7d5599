"""Joining the parts of a dataset, and dividing it by class."""

import hashlib
import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from fsbench import Dataset, FsbenchError, Split

SPLITS = ("train", "val", "test")
SPLIT_HEADINGS = ("split", "set", "subset", "partition")
SPELLINGS = {
    **dict.fromkeys(["train", "training", "base"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "novel"], "test"),
}


def split_named(word: str) -> str | None:
    return SPELLINGS.get(word.casefold())


def refuse_mixed_splits(headings: Sequence[str], read: Callable[[str], Iterable[Any]]) -> None:
    """For a file that is read as one split: one whose own column divides it would put base classes in the test."""
    for heading in (heading for heading in headings if heading.casefold() in SPLIT_HEADINGS):
        if len(values := set(map(str, read(heading)))) > 1:
            raise FsbenchError(
                f"its '{heading}' column divides it into {', '.join(sorted(values)[:3])}, and a file is read as one "
                "split. Save each split as a file of its own, or drop that column."
            )


def group(whole: Split, split_of_item: Sequence[str]) -> dict[str, Split]:
    """The splits that `split_of_item` puts any item in."""
    destinations = np.array(split_of_item)
    rows_of = {name: np.flatnonzero(destinations == name) for name in SPLITS}
    return {name: _take(whole, rows) for name, rows in rows_of.items() if len(rows)}


def divide(whole: Split, split_of_class: Callable[[str], str]) -> dict[str, Split]:
    destinations = {label: split_of_class(label) for label in sorted(set(whole.labels))}
    return group(whole, [destinations[label] for label in whole.labels])


def join(parts: Mapping[str, Split]) -> Split:
    """All parts as one. If they divide each class's images, those of the last part (test, or val) are held out."""
    names = sorted(parts, key=SPLITS.index)
    if len(names) == 1:
        return parts[names[0]]

    def column(field: str) -> Any:
        values = [getattr(parts[name], field) for name in names]
        return None if any(value is None for value in values) else reduce(operator.add, values)

    is_last = np.repeat([name == names[-1] for name in names], [len(parts[name].labels) for name in names])
    held_out = is_last if find_overlap(parts) else None
    return Split(column("items"), column("labels"), names=column("names"), held_out=held_out)


def find_overlap(parts: Mapping[str, Split]) -> str | None:
    """A description of the classes that two parts share, if any do."""
    classes = {name: set(part.labels) for name, part in parts.items()}
    for first, second in combinations(sorted(classes, key=SPLITS.index), 2):
        if shared := classes[first] & classes[second]:
            return f"the {first} and {second} splits overlap in {len(shared)} classes, such as '{min(shared)}'"
    return None


class Divisible(Dataset):
    """A dataset whose classes the user may divide."""

    split: tuple[NonNegativeFloat, ...] | None = None
    """Divide the classes at random into train, val and test in these proportions, such as [64, 16, 20]."""
    seed: int = 0
    """The seed of that division."""

    def __post_init__(self) -> None:
        if self.split is not None and (len(self.split) != len(SPLITS) or not any(self.split)):
            raise ValueError("`split` takes three shares, for train, val and test. Try [64, 16, 20] or [8, 0, 2]")

    def divided(self, parts: Mapping[str, Split]) -> dict[str, Split]:
        """The parts as they are or, if `split` is given, joined and divided anew."""
        if self.split is not None:
            whole = join(parts)
            return divide(whole, _deal(set(whole.labels), self.split, self.seed))
        if overlap := find_overlap(parts):
            raise FsbenchError(
                f"{overlap}. Few-shot splits are by class: keep each class in one split, or add "
                "`split: [64, 16, 20]` to divide the classes anew, or `split: [0, 0, 1]` to test on them all."
            )
        return dict(parts)


def _deal(labels: set[str], shares: Sequence[float], seed: int) -> Callable[[str], str]:
    """Classes are shuffled by a hash of the seed and their name, which no library's update can change."""
    ranks = {label: hashlib.sha256(f"{seed} {_normal(label)}".encode(errors="replace")).digest() for label in labels}
    shuffled = sorted(set(ranks.values()))
    exact = np.round(np.array(shares) * len(shuffled) / sum(shares), 9)
    counts = exact.astype(int)
    counts[np.argsort(np.round(counts - exact, 9), kind="stable")[: len(shuffled) - counts.sum()]] += 1
    for name, share, count in zip(SPLITS, shares, counts, strict=True):
        if share and not count:
            raise FsbenchError(f"`split` leaves {name} none of the {len(shuffled)} classes. Give it a larger share.")
    destinations = dict(zip(shuffled, np.repeat(SPLITS, counts).tolist(), strict=True))
    return lambda label: destinations[ranks[label]]


def _normal(label: str) -> str:
    return unicodedata.normalize("NFC", label)


def _take(whole: Split, rows: Any) -> Split:
    def column(values: Any) -> Any:
        if values is None:
            return None
        return values[rows] if hasattr(values, "shape") else [values[row] for row in rows.tolist()]

    return replace(
        whole, **{field: column(getattr(whole, field)) for field in ("items", "labels", "names", "held_out")}
    )
