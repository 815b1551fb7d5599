"""What a suite asks a board to show. With it, an output folder can be rebuilt from its own files."""

from typing import Any, Self

from pydantic import model_validator

from fsbench.records.stored import Part, Stored


class ListedEntry(Part):
    label: str
    family: str
    """The label before its grid was expanded."""
    point: dict[str, Any]
    """Its values in that grid."""
    note: str
    published: dict[str, float]
    """By setting: a paper's score in the first metric, in percent."""
    rows: dict[str, list[str]]
    """By setting: the id of each seed's record."""


class Listing(Stored):
    benchmark: str
    title: str
    description: str
    suite: str | None
    """The name of the suite file, if there was one."""
    settings: list[str]
    metrics: list[str]
    entries: list[ListedEntry]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.settings and self.metrics) or any(set(e.rows) != set(self.settings) for e in self.entries):
            raise ValueError("its settings, metrics and entries don't match")
        return self

    def row_ids(self) -> list[str]:
        return [row for entry in self.entries for rows in entry.rows.values() for row in rows]
