"""The outline of a split: enough to draw its episodes again without the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """Classes in name order. Images are numbered class after class."""

    fingerprint: str
    classes: tuple[str, ...]
    sizes: tuple[int, ...]
    families: tuple[int, ...] | None = None
    """For rotated classes: those with equal numbers hold the same drawings, in the same order."""
