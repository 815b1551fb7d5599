"""The classes that a training learns from, and those that choose its checkpoint. The test classes aren't among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fsbench.data.pool import Pool
from fsbench.jobs.design import Design, Step
from fsbench.records.record import Used


@dataclass(frozen=True, eq=False)
class Source:
    """A split of a dataset."""

    dataset: Used
    origin: str | None
    pool: Pool


@dataclass(frozen=True, eq=False)
class TrainingData:
    base: Source
    design: Design | None
    validation: Source | None

    @property
    def dataset(self) -> Used:
        return self.base.dataset

    @property
    def train(self) -> Pool:
        return self.design.pool if self.design else self.base.pool

    @property
    def val(self) -> Pool | None:
        return self.validation.pool if self.validation else None

    def design_steps(self) -> Iterator[tuple[Step, dict[str, Any]]]:
        """Each step of the design, with what came of it."""
        return zip(self.design.steps, self.design.facts()["steps"], strict=True) if self.design else iter(())
