"""Records that took the very same test, and the statistics that their shared episodes allow."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, cast

import numpy as np

from fsbench.contracts.protocol import Protocol
from fsbench.errors import FsbenchError, PluginError, describe
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.records.stored import REMEDY
from fsbench.registry.index import find
from fsbench.statistics import Entry, Estimates
from fsbench.suite.plain import plain

# The facts that make a test, as names and values.
Test = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Contest:
    estimates: Estimates
    entries: list[Entry]

    @classmethod
    def of(cls, shelf: Shelf, metric: str, seeds: Sequence[Sequence[Record]], groups: Sequence[Any]) -> Self:
        """From each entry's records, one a seed, and its group."""
        records, entries = list[Record](), []
        for own, group in zip(seeds, groups, strict=True):
            entries.append(Entry(range(len(records), len(records) + len(own)), [r.network for r in own], group))
            records += own
        return cls(_estimates(shelf, metric, records), entries)


class Tests:
    """Tells which test a record took: its data, its protocol with all parameters, and the protocol's version."""

    def __init__(self) -> None:
        self._defaults: dict[str, dict[str, Any]] = {}

    def of(self, record: Record) -> Test:
        name = record.protocol.name
        if name not in self._defaults:
            self._defaults[name] = _defaults(name)
        # A record from before its protocol gained a parameter took the same test as one with the default.
        values = self._defaults[name] | record.protocol.parameters
        facts = {key: json.dumps(value, sort_keys=True) for key, value in values.items()}
        facts |= {"data": record.fingerprint, "protocol": name, "protocol version": str(record.protocol_version)}
        return frozenset(facts.items())


def _protocol(name: str) -> type[Protocol]:
    return cast(type[Protocol], find("protocol", name).load())


def _defaults(name: str) -> dict[str, Any]:
    try:
        protocol = _protocol(name)
    except PluginError:
        return {}
    declared = protocol.__pydantic_fields__  # type: ignore[attr-defined]
    return {field.name: plain(declared[field.name].default) for field in fields(protocol)}


def _estimates(shelf: Shelf, metric: str, records: Sequence[Record]) -> Estimates:
    first = records[0]
    name, path, counts = first.protocol.name, shelf.record_path(first.id), [r.scores[metric].count for r in records]
    if len(set(counts)) > 1:
        odd = records[counts.index(min(counts, key=counts.count))]
        raise FsbenchError(
            f"{shelf.record_path(odd.id)} doesn't have as many scores as the other records of its test. {REMEDY}"
        )
    scores = np.stack([record.scores[metric].values() for record in records])

    def without_total(reason: str) -> Estimates:
        return replace(Protocol().estimates(scores, layout), reason=reason)

    layout = shelf.layout(first.fingerprint)
    try:
        protocol = _protocol(name)
    except PluginError:
        return without_total(
            f"The protocol '{name}' can't be loaded, so its episodes can't be drawn again. "
            "Install it, or rebuild the board from a suite file that lists it under `plugins`."
        )
    if first.protocol_version != protocol.version:
        return without_total(
            f"These rows were made with version {first.protocol_version} of the protocol '{name}', and this release "
            f"draws the episodes of version {protocol.version}. Run them again."
        )
    try:
        return protocol.restored(first.protocol.parameters, shelf.folder).estimates_of(metric, scores, layout)
    except (ValueError, IndexError, TypeError, AssertionError) as error:
        cause = describe(error).splitlines()[0].rstrip(".")
        raise FsbenchError(f"{path} doesn't fit its protocol and layout ({cause}). {REMEDY}") from error
