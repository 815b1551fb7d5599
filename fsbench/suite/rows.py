"""The rows that a benchmark asks for, and the ids that name their records."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from fsbench.contracts.component import parameters
from fsbench.contracts.protocol import Protocol
from fsbench.errors import check_known, located, suggestion
from fsbench.records.listing import Claim, ListedEntry, Listing, metric_name
from fsbench.suite.choice import Choice, changed_parameters
from fsbench.suite.entries import Entry
from fsbench.suite.model import Benchmark
from fsbench.suite.plain import plain, spelled_out


@dataclass(frozen=True, eq=False)
class Cell:
    """An entry in one setting. It has a row, and so a record, for each seed."""

    entry: Entry
    setting: Protocol
    ids: dict[int, str]


@dataclass(frozen=True, eq=False)
class Rows:
    """All that a benchmark asks for. Finding that out loads its protocol, and no other plugin."""

    benchmark: Benchmark
    metrics: dict[str, Choice]
    cells: list[Cell]
    listing: Listing


def rows_of(benchmark: Benchmark) -> Rows:
    protocol: Protocol = benchmark.protocol.create()
    settings = {setting.title(): setting for setting in protocol.settings()}
    place = benchmark.place
    if benchmark.tuning_episodes and "episodes" not in parameters(protocol):
        raise (place / "tuning_episodes").error("this protocol has no `episodes` to set. Remove it.")
    usual = [Choice("metric", name, place) for name in protocol.default_metrics or protocol.own_metrics()]
    choices = [_own_or_registered(choice, protocol) for choice in benchmark.metrics or usual]
    metrics = {spelled_out(choice.name, choice.parameters, place.folder): choice for choice in choices}

    cells: list[Cell] = []
    listed, identities = [], set()
    for entry in benchmark.entries:
        for title in entry.section.published:
            with located(entry.place / "published"):
                check_known(title, "setting is called", settings)
        # The label is left out, so that renaming keeps the records. It serves only to tell twins apart.
        identity = _json([entry.is_tuned, *(candidate.written for candidate in entry.candidates)])
        identity += entry.label if identity in identities else ""
        identities.add(identity)
        own = {
            title: Cell(entry, setting, {seed: _id(benchmark, entry, identity, setting, seed) for seed in entry.seeds})
            for title, setting in settings.items()
        }
        cells += own.values()
        listed.append(
            ListedEntry(
                label=entry.label,
                family=entry.family,
                point=plain(entry.point, place.folder),
                note=entry.section.note,
                published=entry.published,
                rows={title: list(cell.ids.values()) for title, cell in own.items()},
            )
        )
    listing = Listing(
        benchmark=benchmark.name,
        title=benchmark.title,
        description=benchmark.description,
        caveat=benchmark.caveat,
        suite=place.file.name if place.file else None,
        settings=list(settings),
        metrics=list(metrics),
        covers=protocol.covers,
        entries=listed,
        claims=list(_claims(benchmark, settings, metrics)),
        shows_norms=benchmark.shows_norms,
    )
    return Rows(benchmark, metrics, cells, listing)


def _own_or_registered(metric: Choice, protocol: Protocol) -> Choice:
    own = None if metric.given else protocol.own_metric(metric.name)
    if own and metric.parameters:
        raise metric.place.error(f"'{metric.name}' has no parameters. Give just its name.")
    return replace(metric, given=own, original=type(protocol)) if own else metric


def _claims(benchmark: Benchmark, settings: Collection[str], metrics: Collection[str]) -> Iterator[Claim]:
    labels, names = [entry.label for entry in benchmark.entries], list(map(metric_name, metrics))
    for number, claim in enumerate(benchmark.claims):
        place = benchmark.place / "claims" / number
        for key, known in ("better", labels), ("than", labels), ("setting", settings), ("metric", names):
            if (name := getattr(claim, key)) not in (None, *known):
                raise (place / key).error(f"this benchmark has no '{name}'. {suggestion(name, known)}")
        if claim.better == claim.than:
            raise place.error("`better` and `than` are the same entry. Name two.")
        for setting in [claim.setting] if claim.setting else settings:
            yield Claim(**claim.model_dump() | {"setting": setting, "metric": claim.metric or names[0]})


def _id(benchmark: Benchmark, entry: Entry, identity: str, setting: Protocol, seed: int) -> str:
    # Defaults are left out, so that a protocol can gain a parameter.
    protocol = {"name": benchmark.protocol.name, **plain(changed_parameters(setting), benchmark.place.folder)}
    if entry.is_tuned and benchmark.tuning_episodes:
        protocol["tuning_episodes"] = benchmark.tuning_episodes
    digest = hashlib.sha256(_json([benchmark.name, benchmark.dataset.written, identity, protocol, seed]).encode())
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', entry.candidates[0].method.name)[:40]}-{digest.hexdigest()[:12]}"


def _json(value: object) -> str:
    return json.dumps(plain(value), sort_keys=True)
