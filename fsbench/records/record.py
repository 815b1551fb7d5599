"""The result of one row: an entry, in one setting, with one seed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from fsbench.records.scores import PackedScores
from fsbench.records.stored import Part, Stored

# A mean and a standard deviation.
Spread = tuple[float, float]


class Used(Part):
    """A plugin, with all its parameters."""

    name: str
    package: str
    parameters: dict[str, Any]
    citation: str = ""


class Reference(Part):
    """The backbone whose features an operator looked at."""

    backbone: Used
    pretrained_on: list[str]
    training: list[TrainingRun]


class DesignStep(Part):
    """An operator that the training set went through, and what it left."""

    operator: Used
    reference: Reference | None
    uses_test_classes: bool
    classes: int
    images: int
    left_out: int
    names: list[str]
    """Of its classes, unless they are very many."""
    fingerprint: str


class TrainingRun(Part):
    """One training that the backbone went through."""

    method: Used
    dataset: Used
    fingerprint: str
    """Of the training classes, before any design."""
    design: list[DesignStep] = Field(default_factory=list)
    validated_on: Used | None = None
    """If that is not the dataset that it was trained on."""
    recipe: dict[str, Any]
    seed: int
    best_step: int
    losses: list[tuple[int, float]]
    accuracies: list[tuple[int, float]]
    """On the validation classes."""
    norms: dict[str, Spread] = Field(default_factory=dict)
    """By split: the lengths of the feature vectors, with the weights that were kept."""
    seconds: float


def with_references(trainings: Sequence[TrainingRun]) -> Iterator[TrainingRun]:
    """The trainings, and those of the backbones that their designs looked at."""
    for run in trainings:
        yield run
        for step in run.design:
            yield from with_references(step.reference.training if step.reference else [])


FAILED_POINT = "tuning failed at"
"""How the note on a point of tuning that failed begins."""


class Trial(Part):
    """A point that tuning tried, and its mean on the validation classes, in the benchmark's first metric."""

    point: dict[str, Any]
    score: float
    chosen: bool


class Record(Stored):
    """Per-episode scores, and what made them. It holds no local path and no pickle."""

    id: str
    benchmark: str
    label: str
    """As of the run. Boards take the label from the listing."""
    setting: str
    seed: int

    dataset: Used
    fingerprint: str
    """Of the test classes. It names their layout file."""
    protocol: Used
    protocol_version: int
    method: Used
    transductive: bool
    backbone: Used | None
    precision: str
    network: str | None
    """A digest of the weights, where they depend on the seed. Rows that share it share their training noise."""
    training: list[TrainingRun]
    """Earliest first."""
    pretrained_on: list[str]
    seen_test_classes: str | None
    """How the backbone has met the test classes, if it has."""
    norms: Spread | None = None
    """The lengths of the test classes' feature vectors, before the method transforms them."""
    tuning: list[Trial]
    notes: list[str]

    seconds: float
    """From features in memory to scores."""
    provenance: dict[str, str]
    scores: dict[str, PackedScores]

    @property
    def device(self) -> str:
        """What it was scored on: a GPU's name, or a kind of device such as "cpu"."""
        return self.provenance.get("gpu") or self.provenance.get("device", "")

    @property
    def design_steps(self) -> list[DesignStep]:
        """Of every design that the backbone rests on, however remotely."""
        return [step for run in with_references(self.training) for step in run.design]

    @property
    def has_outside_data(self) -> bool:
        """Whether the backbone, or one that designed its training set, was pretrained or met another dataset."""
        pretraining = [self.pretrained_on, *(s.reference.pretrained_on for s in self.design_steps if s.reference)]
        datasets = [used for run in with_references(self.training) for used in (run.dataset, run.validated_on) if used]
        return any(pretraining) or any(
            (used.name, used.parameters) != (self.dataset.name, self.dataset.parameters) for used in datasets
        )

    @property
    def is_analysis(self) -> bool:
        """Whether the test classes helped to choose the training set, so that the score can't be ranked."""
        return any(step.uses_test_classes for step in self.design_steps)
