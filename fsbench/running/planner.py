"""Turning the rows that a benchmark asks for into jobs, with shared work planned once."""

from dataclasses import dataclass

from fsbench.contracts.method import Method
from fsbench.contracts.protocol import Protocol
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.embed import Embed, encoding_of
from fsbench.jobs.evaluate import Evaluate, Features, Subject
from fsbench.jobs.job import Plugin
from fsbench.jobs.train import Train
from fsbench.running.catalogue import Data
from fsbench.running.networks import NetworkPlanner, check_fit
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


class Planner(NetworkPlanner):
    """Loads the datasets, and checks them against the rows. It computes nothing."""

    def task(self, rows: Rows, cell: Cell) -> Task:
        benchmark, entry = rows.benchmark, cell.entry
        data = self.catalogue.data(benchmark.dataset)
        metrics = {name: self.catalogue.plugin(choice) for name, choice in rows.metrics.items()}

        def evaluations(candidate: Candidate, split: str, purpose: str) -> dict[int, Evaluate]:
            pool = data.pool(split, purpose, entry.place)
            with located(f"{benchmark.protocol.place}, on the {split} classes"):
                bound = self._once((cell.setting, pool), lambda: _bound(cell.setting, pool))
            setting = self.catalogue.plugin(benchmark.protocol, bound)
            title = f"{entry.label} on {data.used.name} ({split}), {cell.setting.title()}"
            subjects = {seed: self.subject(candidate, data, split, seed) for seed in cell.ids}
            return {
                seed: Evaluate(
                    self.workspace, title + f", seed {seed}" * (len(subjects) > 1), subject, setting, metrics
                )
                for seed, subject in subjects.items()
            }

        contenders = [
            Contender(c, evaluations(c, "val", "tuning") if entry.is_tuned else {}, evaluations(c, "test", "testing"))
            for c in entry.candidates
        ]
        return Task(cell, data, contenders)

    def subject(self, candidate: Candidate, data: Data, split: str, seed: int) -> Subject:
        method: Plugin[Method] = self.catalogue.plugin(candidate.method)
        network = self.network(candidate.backbone, data, seed) if candidate.backbone else None

        def features(pool: Pool, title: str) -> Features:
            check_fit(pool, method.component, network, candidate.method)
            if network is None:
                return Features(pool, None, as_vectors=method.component.inputs == "vectors")
            encoding, precision = encoding_of(method), candidate.precision
            encoder = network.built if encoding == "images" else network
            title = f"{title} with {encoder.built.backbone.used.name}"
            job = self._once(
                (pool, encoder, encoding, precision),
                lambda: Embed(self.workspace, title, pool, encoder, method, precision),
            )
            return Features(pool, job, as_vectors=False)

        base = None
        if method.component.looks_at_base:
            # The base classes are those that the backbone was trained on, even in another dataset.
            source = network.data.dataset if isinstance(network, Train) else data.used
            pool = network.data.train if isinstance(network, Train) else data.pools.get("train")
            base = features(pool, f"{source.name} (train)") if pool else None
        return Subject(method, network, features(data.pools[split], f"{data.used.name} ({split})"), base)


def _bound(setting: Protocol, pool: Pool) -> Protocol:
    bound = setting.bound(pool)
    bound.check(pool.layout)
    return bound
