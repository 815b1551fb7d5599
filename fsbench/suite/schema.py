"""The keys of a suite file. What is `Any` here is checked where it is read, with its own place."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat

from fsbench.episodes.episodic import EpisodeCount, Seed
from fsbench.suite.recipe import Recipe
from fsbench.suite.section import Section

Item = TypeVar("Item")
OneOrMore = Annotated[
    list[Item], BeforeValidator(lambda v: list(v) if isinstance(v, list | tuple | range) else [v]), Field(min_length=1)
]


def _not_a_count(seeds: Any) -> Any:
    if isinstance(seeds, int):
        raise ValueError(f"this could be a seed or a count. List the seeds, as in [{seeds}] or [0, 1, 2]")
    return seeds


Seeds = Annotated[OneOrMore[Seed], BeforeValidator(_not_a_count)]
Percent = Annotated[float, Field(ge=0, le=100)]
Precision = Literal["float32", "bf16"]


class SuiteSection(Section):
    benchmarks: Annotated[dict[str, Any], Field(min_length=1)]
    default: OneOrMore[str] | None = None
    backbones: dict[str, Any] = Field(default_factory=dict)
    plugins: OneOrMore[Path] | None = None


class SubmissionsSection(Section):
    fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    """Of the test classes, as a record has it."""
    backbone: str | None = None
    """For a submission that names none."""
    tolerance: PositiveFloat = 1.0
    """In points: how far a mean may move when its backbone is trained again."""
    verify: bool = True
    """False for data that CI can't download. Submissions then stay self-reported."""


class ClaimSection(Section):
    says: Annotated[str, Field(min_length=1)]
    better: str
    than: str
    setting: str | None = None
    """Without it, the claim is tested in every setting."""
    metric: str | None = None
    """Without it, the benchmark's first."""


class BenchmarkSection(Section):
    dataset: Any
    protocol: Any = "episodes"
    entries: OneOrMore[Any]
    backbone: Any = None
    """For the entries that name none."""
    metrics: OneOrMore[Any] | None = None
    tuning_episodes: EpisodeCount | None = None
    """How many episodes each point of a `tune` gets, if not as many as the test."""
    precision: Precision = "float32"
    title: str | None = None
    description: str = ""
    caveat: str = ""
    out: Path | None = None
    submissions: SubmissionsSection | None = None
    claims: list[ClaimSection] = Field(default_factory=list)
    norms: bool = False


class TrainSection(Recipe):
    """A recipe, and what it is followed on."""

    dataset: Any = None
    validate_on: Any = None
    design: Any = None

    def recipe(self) -> Recipe:
        return Recipe(**{key: getattr(self, key) for key in self.model_fields_set & Recipe.model_fields.keys()})


class NamedBackboneSection(Section):
    backbone: Any
    method: Any = None
    train: Any = None
    seeds: Seeds | None = None


class EntrySection(Section):
    method: Any = None
    backbone: Any = None
    train: Any = None
    seeds: Seeds | None = None
    precision: Precision | None = None
    label: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    note: str = ""
    published: dict[str, Percent | list[Percent | None]] = Field(default_factory=dict)
    grid: Any = None
    tune: Any = None
