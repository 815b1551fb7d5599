"""What a suite asks a board to show. With it, an output folder can be rebuilt from its own files."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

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


class Claim(Part):
    """That one entry beats another."""

    says: str
    better: str
    than: str
    setting: str
    metric: str


class Listing(Stored):
    benchmark: str
    title: str
    description: str
    caveat: str = ""
    """What must go wherever the board's scores go, such as that its data is a re-encoded copy."""
    suite: str | None
    """The name of the suite file, if there was one."""
    settings: list[str]
    metrics: list[str]
    covers: tuple[str, str] | None = None
    """If the trials aren't episodes: what the total interval covers, and what the usual one."""
    entries: list[ListedEntry]
    claims: list[Claim] = Field(default_factory=list)
    shows_norms: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.settings and self.metrics) or any(set(e.rows) != set(self.settings) for e in self.entries):
            raise ValueError("its settings, metrics and entries don't match")
        return self

    def row_ids(self) -> list[str]:
        return [row for entry in self.entries for rows in entry.rows.values() for row in rows]


def metric_name(key: str) -> str:
    """A metric as boards call it. A parameter that its name ends in is filled in: `top-k (k=5)` is `top-5`."""
    return re.sub(r"\b(\w+) \(\1=(\w+)\)$", r"\2", key)
