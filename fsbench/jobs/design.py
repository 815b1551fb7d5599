"""Designing a training set: running its operators, on the reference features that they ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.contracts.layout import Layout
from fsbench.contracts.operator import Operator, TrainingSet
from fsbench.data.arrays import RowReader
from fsbench.data.pool import Pool, SelectedPool
from fsbench.data.selection import Selection
from fsbench.errors import FsbenchError, located
from fsbench.hardware import seeded
from fsbench.jobs.embed import Embed
from fsbench.jobs.job import Job, Plugin, Workspace

MOST_RECORDED_NAMES = 100


@dataclass(frozen=True)
class Step:
    """An operator, with the features of the whole pool and of the test classes if it looks at them."""

    operator: Plugin[Operator]
    features: Embed | None
    test: Embed | None


class Design(Job):
    stage = "design"

    def __init__(self, workspace: Workspace, title: str, source: Pool, steps: Sequence[Step], seed: int) -> None:
        embeddings = dict.fromkeys(job for step in steps for job in (step.features, step.test))
        super().__init__(workspace, title, *embeddings)
        self.source, self.steps, self.seed = source, steps, seed

    def ingredients(self) -> list[Any]:
        steps = [(s.operator.digest, *(job and job.key for job in (s.features, s.test))) for s in self.steps]
        return [self.source.layout.fingerprint, steps, self.seed]

    def compute(self, folder: Path) -> dict[str, Any]:
        selection, outcomes = Selection.whole(self.source.layout), []
        for number, step in enumerate(self.steps):
            before = selection
            with located(f"the design's operator '{step.operator.used.name}'"):
                selection = self.apply(number, before)
            outcomes.append(_outcome(step, before, selection))
        check_enough_classes(selection.layout)
        np.savez(folder / "selection.npz", rows=selection.rows, sizes=selection.sizes)
        return {"steps": outcomes}

    def apply(self, number: int, selection: Selection) -> Selection:
        """What one step makes of the selection before it."""
        step = self.steps[number]
        images = self.shown(selection, number, step.features, step.test)
        with seeded(self.seed, self.workspace.device):
            return selection.after(step.operator.component, images)

    def shown(self, selection: Selection, number: int, features: Embed | None, test: Embed | None) -> TrainingSet:
        """The selection as step `number` sees it."""
        seed = self.seed, number
        tested = Selection.whole(test.pool.layout).training_set(seed, _rows_of(test)) if test else None
        return selection.training_set(seed, features and _rows_of(features), tested)

    @cached_property
    def pool(self) -> SelectedPool:
        """The designed training set. The job runs when its classes or rows are first asked for."""
        return SelectedPool(self.source, self._selection)

    def _selection(self) -> Selection:
        with np.load(self.result() / "selection.npz") as saved:
            return Selection(self.source.layout, saved["rows"], tuple(saved["sizes"].tolist()))


def check_enough_classes(layout: Layout) -> None:
    if len(layout.sizes) < 2:
        raise FsbenchError("the design leaves a single class, and training needs two. Keep more.")


def _rows_of(job: Embed) -> RowReader:
    return RowReader(job.result() / "features.npy")


def _outcome(step: Step, before: Selection, after: Selection) -> dict[str, Any]:
    return {
        "classes": len(after.sizes),
        "images": len(after.rows),
        "left_out": len(before.rows) - len(after.rows),
        "names": after.layout.classes if len(after.sizes) <= MOST_RECORDED_NAMES else [],
        "fingerprint": after.layout.fingerprint,
        "pretrained_on": step.features.facts()["pretrained_on"] if step.features else [],
    }
