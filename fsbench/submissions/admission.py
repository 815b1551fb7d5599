"""What can be checked of a submission without running any of its code."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from fsbench.contracts.component import overrides, parameters
from fsbench.contracts.protocol import Protocol
from fsbench.errors import FsbenchError, suggestion
from fsbench.records.attestation import Status
from fsbench.records.manifest import Manifest
from fsbench.records.record import Record
from fsbench.records.submission import MANIFEST, MOST_RECORDS, WEIGHTS, Submission
from fsbench.suite.choice import changed_parameters
from fsbench.suite.entries import read_entries
from fsbench.suite.model import Benchmark, Suite
from fsbench.suite.place import Place
from fsbench.suite.plain import plain
from fsbench.suite.rows import Cell, rows_of
from fsbench.suite.schema import SubmissionsSection
from fsbench.suite.yaml_file import MAX_DEPTH

ENTRY_KEYS = ("method", "backbone", "train", "seeds", "precision", "tune")
MOST_TUNED_POINTS = 100


def open_benchmarks(suite: Suite) -> dict[str, Benchmark]:
    return {name: benchmark for name, benchmark in suite.benchmarks.items() if benchmark.submissions}


def terms_of(suite: Suite, name: str) -> tuple[Benchmark, SubmissionsSection]:
    benchmark = suite.benchmarks.get(name)
    if benchmark is None or benchmark.submissions is None:
        others = open_benchmarks(suite)
        remedy = suggestion(name, others) if others else "Run this in a checkout of fsbench, or name its --suite."
        raise FsbenchError(f"{suite.place.file} has no benchmark '{name}' that is open to submissions. {remedy}")
    return benchmark, benchmark.submissions


def passing_status(suite: Suite, name: str) -> Status:
    """The most that a submission to this benchmark can be."""
    return "verified" if terms_of(suite, name)[1].verify else "self-reported"


def entered(suite: Suite, submission: Submission) -> Benchmark:
    """The official benchmark with the submission's entry alone. Its paths are relative to the submission's folder."""
    benchmark, _ = terms_of(suite, submission.benchmark)
    manifest: Manifest = submission.manifest
    place = Place(submission.folder / MANIFEST) / "entry"
    for key in sorted(manifest.entry.keys() - set(ENTRY_KEYS)):
        raise (place / key).error(f"a submitted entry can't have this key. {suggestion(key, ENTRY_KEYS)}")
    _check_paths(manifest.entry, place)
    (entry,) = read_entries([manifest.entry | {"label": manifest.label}], place, suite.backbones, benchmark.precision)
    if len(entry.candidates) > MOST_TUNED_POINTS:
        raise place.error(f"it tunes over more than {MOST_TUNED_POINTS} points, the limit. Try fewer.")
    if len(entry.seeds) * len(benchmark.protocol.create().settings()) > MOST_RECORDS:
        raise place.error(f"it would have over {MOST_RECORDS} records, the limit. Use fewer seeds.")
    return replace(benchmark, entries=[entry])


def _check_paths(value: Any, place: Place) -> None:
    """Any text may be a path to some plugin. The entry may read only what the submission's hash covers."""
    if len(place.keys) > MAX_DEPTH:
        raise place.error(f"it nests deeper than {MAX_DEPTH} levels, the limit. Flatten it.")
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            _check_paths(item, place / key)
    elif isinstance(value, str) and (
        value.startswith("~") or (path := PureWindowsPath(value)).root or ".." in path.parts
    ):
        raise place.error(f"this leads out of the submission's folder. Use {WEIGHTS}, or put the file in the package.")


def admission_problems(suite: Suite, submission: Submission) -> Iterator[str]:
    """How its records differ from those that the official benchmark asks of its entry."""
    rows, (_, terms) = rows_of(entered(suite, submission)), terms_of(suite, submission.benchmark)
    records = dict(submission.records)
    for cell in rows.cells:
        for seed, row_id in cell.ids.items():
            title = f"{cell.setting.title()}, seed {seed}"
            if (record := records.pop(row_id, None)) is None:
                yield f"{title}: there is no record of this entry on the official protocol."
            else:
                expected = {
                    "the setting": (record.setting, cell.setting.title()),
                    "the seed": (record.seed, seed),
                    "the fingerprint of the test classes": (record.fingerprint, terms.fingerprint),
                    "the protocol": (record.protocol.name, rows.benchmark.protocol.name),
                    "the protocol's version": (record.protocol_version, cell.setting.version),
                    "the list of metrics": (sorted(record.scores), sorted(rows.metrics)),
                    **_protocol_facts(record, cell),
                }
                for what, (found, official) in expected.items():
                    if found != official:
                        yield f"{title}: {what} is {found}, and the benchmark has {official}."
    yield from (f"The record {row_id} is not of this entry on the official protocol." for row_id in records)


def _protocol_facts(record: Record, cell: Cell) -> dict[str, tuple[Any, Any]]:
    if overrides(cell.setting, Protocol, "bound"):  # Its recorded parameters come from the data, so only a run knows.
        return {}
    official = plain(parameters(cell.setting))
    changed = changed_parameters(cell.setting)
    # A record from before the protocol gained a parameter took the test with its default.
    found = {key: value for key, value in official.items() if key not in changed} | record.protocol.parameters
    facts = {f"the protocol's `{key}`": (found.get(key), official.get(key)) for key in official | found}
    if count := getattr(cell.setting, "count", None):
        facts |= {f"the number of {name} scores": (scores.count, count) for name, scores in record.scores.items()}
    return facts
