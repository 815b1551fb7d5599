"""Turning the rows that a benchmark asks for into jobs, with shared work planned once."""

from dataclasses import dataclass

from fsbench.addition.protocol import ClassAddition
from fsbench.contracts.layout import Layout
from fsbench.contracts.protocol import Protocol
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.evaluate import Evaluate
from fsbench.running.addition import AdditionPlanner
from fsbench.running.catalogue import Data
from fsbench.suite.entries import Candidate
from fsbench.suite.rows import Cell, Rows


@dataclass(frozen=True, eq=False)
class Contender:
    """A candidate's evaluations, by seed. `val` is empty unless the entry is tuned."""

    candidate: Candidate
    val: dict[int, Evaluate]
    test: dict[int, Evaluate]


@dataclass(frozen=True, eq=False)
class Task:
    """The jobs behind an entry's rows in one setting. Only the best contender's `test` jobs are run."""

    cell: Cell
    data: Data
    contenders: list[Contender]

    @property
    def trials(self) -> list[Evaluate]:
        """The evaluations that tuning chooses by."""
        return [job for contender in self.contenders for job in contender.val.values()]

    @property
    def setting(self) -> Protocol:
        """The cell's setting, bound to the test classes."""
        return next(iter(self.contenders[0].test.values())).setting.component

    @property
    def layout(self) -> Layout:
        """Of the images that the rows are scored on."""
        return next(iter(self.contenders[0].test.values())).subject.features.pool.layout


class Planner(AdditionPlanner):
    """Loads the datasets, and checks them against the rows. It computes nothing."""

    def task(self, rows: Rows, cell: Cell) -> Task:
        protocol, entry = rows.benchmark.protocol, cell.entry
        data = self.catalogue.data(rows.benchmark.dataset)
        metrics = {name: self.catalogue.plugin(choice) for name, choice in rows.metrics.items()}

        def evaluation(candidate: Candidate, split: str, seed: int) -> Evaluate:
            pool = data.pool(split, "tuning" if split == "val" else "testing", entry.place)
            title = f"{entry.label} on {data.used.name} ({split}), {cell.setting.title()}"
            title += f", seed {seed}" * (len(cell.ids) > 1)
            if isinstance(cell.setting, ClassAddition):
                return self.addition(protocol, cell.setting, metrics, candidate, data, split, seed, title)
            with located(f"{protocol.place}, on the {split} classes"):
                bound = self._once((cell.setting, pool), lambda: _bound(cell.setting, pool))
            setting = self.catalogue.plugin(protocol, bound)
            return Evaluate(self.workspace, title, self.subject(candidate, data, split, seed), setting, metrics)

        def evaluations(candidate: Candidate, split: str) -> dict[int, Evaluate]:
            return {seed: evaluation(candidate, split, seed) for seed in cell.ids}

        contenders = [
            Contender(each, evaluations(each, "val") if entry.is_tuned else {}, evaluations(each, "test"))
            for each in entry.candidates
        ]
        return Task(cell, data, contenders)


def _bound(setting: Protocol, pool: Pool) -> Protocol:
    bound = setting.bound(pool)
    bound.check(pool.layout)
    return bound
