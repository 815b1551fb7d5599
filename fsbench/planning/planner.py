"""Turning the rows that a benchmark asks for into jobs, with shared work planned once."""

from dataclasses import dataclass, replace

from fsbench.contracts.arrangement import Arrangement
from fsbench.contracts.layout import Layout
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Protocol
from fsbench.errors import located
from fsbench.jobs.evaluate import Evaluate
from fsbench.jobs.job import Plugin, Workspace
from fsbench.planning.catalogue import Catalogue, Data
from fsbench.planning.checks import datasets_of
from fsbench.planning.once import Once
from fsbench.planning.subjects import Subjects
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
        return next(iter(self.contenders[0].test.values())).arrangement.tested.layout


class Planner:
    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._workspace, self._catalogue = workspace, catalogue
        self._subjects, self._once = Subjects(workspace, catalogue), Once()

    def task(self, rows: Rows, cell: Cell) -> Task:
        data = self._catalogue.data(rows.benchmark.dataset)

        def evaluations(candidate: Candidate, split: str) -> dict[int, Evaluate]:
            return {seed: self._evaluation(rows, cell, data, candidate, split, seed) for seed in cell.ids}

        contenders = [
            Contender(each, evaluations(each, "val") if cell.entry.is_tuned else {}, evaluations(each, "test"))
            for each in cell.entry.candidates
        ]
        return Task(cell, data, contenders)

    def _evaluation(self, rows: Rows, cell: Cell, data: Data, candidate: Candidate, split: str, seed: int) -> Evaluate:
        data.pool(split, "tuning" if split == "val" else "testing", cell.entry.place)
        metrics, arrangement = self._once((rows, split), lambda: self._arranged(rows, data, split))
        setting = self._once((cell.setting, arrangement), lambda: self._bound(rows, cell.setting, arrangement, split))
        title = f"{cell.entry.label} on {data.used.name} ({split}), {cell.setting.title()}"
        title += f", seed {seed}" * (len(cell.ids) > 1)
        subject = self._subjects.subject(candidate, data, split, seed, arrangement)
        return Evaluate(self._workspace, title, subject, arrangement, setting, metrics)

    def _arranged(self, rows: Rows, data: Data, split: str) -> tuple[dict[str, Plugin[Metric]], Arrangement]:
        """A split's metrics, and what the protocol needs to give them. Tuning goes by the first metric alone."""
        names = list(rows.metrics)[: 1 if split == "val" else None]
        choice = rows.benchmark.protocol
        protocol: Protocol = self._catalogue.component(choice)
        datasets = {key: self._catalogue.data(each).pools for key, each in datasets_of(choice, protocol, names).items()}
        with located(choice.place):
            arrangement = protocol.arrange(data.pools, split, names, datasets)
        return {name: self._catalogue.plugin(rows.metrics[name]) for name in names}, arrangement

    def _bound(self, rows: Rows, setting: Protocol, arrangement: Arrangement, split: str) -> Plugin[Protocol]:
        if split == "val" and rows.benchmark.tuning_episodes:
            setting = replace(setting, episodes=rows.benchmark.tuning_episodes)  # type: ignore[call-arg]
        with located(f"{rows.benchmark.protocol.place}, on the {split} classes"):
            bound = arrangement.bind(setting)
        return self._catalogue.plugin(rows.benchmark.protocol, bound)
