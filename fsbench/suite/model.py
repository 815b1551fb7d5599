"""Suites and their benchmarks, read and checked without importing a plugin."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsbench.errors import check_known, located
from fsbench.files import Location
from fsbench.records.shelf import Shelf
from fsbench.suite.backbones import Backbones
from fsbench.suite.choice import Choice
from fsbench.suite.entries import Entry, read_entries
from fsbench.suite.place import Place
from fsbench.suite.schema import BenchmarkSection, ClaimSection, SubmissionsSection, SuiteSection
from fsbench.suite.yaml_file import read_yaml

Source = Location | Mapping[str, Any]
# A benchmark's name becomes a file name.
NAME = re.compile(r"\w([\w .+-]{0,78}[\w+])?")
RESERVED_NAMES = {"index", "readme"}


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    title: str
    description: str
    caveat: str
    dataset: Choice
    protocol: Choice
    metrics: list[Choice] | None
    tuning_episodes: int | None
    entries: list[Entry]
    folder: Path
    """Where its board and records go."""
    place: Place
    precision: str
    submissions: SubmissionsSection | None
    """The terms on which it takes submissions, if it does."""
    claims: list[ClaimSection]
    shows_norms: bool

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.folder, self.name)


@dataclass(frozen=True, eq=False)
class Suite:
    benchmarks: dict[str, Benchmark]
    default: list[str]
    plugins: list[Path]
    backbones: Backbones
    place: Place

    def select(self, only: Collection[str] = (), everything: bool = False) -> list[Benchmark]:
        for name in only:
            check_known(name, "benchmark is named", self.benchmarks)
        names = only or (self.benchmarks if everything else self.default)
        return [self.benchmarks[name] for name in dict.fromkeys(names)]


def read_suite(source: Source, out: Path | None = None) -> Suite:
    """A suite from a file or from the same structure in Python. `out` overrides every output folder."""
    raw, place = (source, Place()) if isinstance(source, Mapping) else read_yaml(Path(source))
    section = place.build(SuiteSection, raw)
    backbones = Backbones(section.backbones, place / "backbones")

    taken = set(RESERVED_NAMES)
    benchmarks = {}
    for name, item in section.benchmarks.items():
        at = place / "benchmarks" / name
        if not NAME.fullmatch(name):
            raise at.error("a benchmark's name is used for files. Use up to 80 letters, digits, spaces and `_.+-`.")
        if name.casefold() in taken:
            raise at.error("this name is reserved, or differs from another only in case. Choose another.")
        taken.add(name.casefold())
        benchmarks[name] = _read_benchmark(name, at.build(BenchmarkSection, item), at, backbones, out)

    for name in section.default or ():
        with located(place / "default"):
            check_known(name, "benchmark is named", benchmarks)
    return Suite(benchmarks, section.default or list(benchmarks), section.plugins or [], backbones, place)


def _read_benchmark(
    name: str, section: BenchmarkSection, place: Place, backbones: Backbones, out: Path | None
) -> Benchmark:
    metrics = [Choice.read("metric", item, place / "metrics" / i) for i, item in enumerate(section.metrics or ())]
    protocol = {"name": "episodes", **section.protocol} if isinstance(section.protocol, Mapping) else section.protocol
    terms = section.submissions
    if terms and not terms.backbone and isinstance(section.backbone, str):
        terms = terms.model_copy(update={"backbone": section.backbone})
    return Benchmark(
        name=name,
        title=section.title or name,
        description=section.description,
        caveat=section.caveat,
        dataset=Choice.read("dataset", section.dataset, place / "dataset"),
        protocol=Choice.read("protocol", protocol, place / "protocol"),
        metrics=metrics or None,
        tuning_episodes=section.tuning_episodes,
        entries=read_entries(section.entries, place / "entries", backbones, section.precision, section.backbone),
        folder=(out or section.out or place.folder / "leaderboard").absolute(),
        place=place,
        precision=section.precision,
        submissions=terms,
        claims=section.claims,
        shows_norms=section.norms,
    )
