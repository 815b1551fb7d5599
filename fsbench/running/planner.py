"""Turning the rows that a benchmark asks for into jobs, with shared work planned once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from fsbench.contracts.method import Method
from fsbench.contracts.protocol import Protocol
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.embed import Embed, encoding_of
from fsbench.jobs.evaluate import Evaluate, Features, Subject
from fsbench.jobs.job import Plugin, Workspace
from fsbench.jobs.network import Built, Network
from fsbench.jobs.train import Train, TrainingData
from fsbench.running.catalogue import Catalogue, Data
from fsbench.suite.backbones import Training
from fsbench.suite.choice import Choice
from fsbench.suite.entries import Candidate
from fsbench.suite.rows import Cell, Rows
from fsbench.training.fitting import fit_recipe

Shared = TypeVar("Shared")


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


class Planner:
    """Loads the datasets, and checks them against the rows. It computes nothing."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self.workspace, self.catalogue = workspace, catalogue
        self._made: dict[tuple[object, ...], Any] = {}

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
            _check_fit(pool, method.component, network, candidate.method)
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

    def network(self, backbone: Choice | Training, data: Data, seed: int) -> Network:
        if isinstance(backbone, Choice):
            plugin, usual = self.catalogue.plugin(backbone), data.dataset.preprocessing
            with located(backbone.place):
                return self._once((plugin, usual, seed), lambda: Built(self.workspace, plugin, usual, seed))

        data = self.catalogue.data(backbone.dataset) if backbone.dataset else data
        start = self.network(backbone.start, data, backbone.start_seed(seed))
        method = self.catalogue.plugin(backbone.method)

        def plan_training() -> Train:
            train, val = data.pool("train", "training", backbone.place), data.pools.get("val")
            _check_fit(train, method.component, start, backbone.method)
            fast_bf16, augment = self.workspace.has_fast_bf16(), data.dataset.augment
            with located(backbone.place):
                recipe = fit_recipe(backbone.recipe, method.component, train, val, augment, fast_bf16)
            classes = TrainingData(data.used, data.dataset.origin, train, val)
            return Train(self.workspace, start, method, recipe, classes, seed)

        return self._once((start, method, backbone.recipe, data, seed), plan_training)

    def _once(self, key: tuple[object, ...], make: Callable[[], Shared]) -> Shared:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def _bound(setting: Protocol, pool: Pool) -> Protocol:
    bound = setting.bound(pool)
    bound.check(pool.layout)
    return bound


def _check_fit(pool: Pool, method: Method, network: Network | None, choice: Choice) -> None:
    is_flat = pool.holds_features and pool.items.ndim != 4
    if network is None and not pool.holds_features:
        raise choice.place.error("the dataset holds images. Give the entry a `backbone` to turn them into features.")
    if network and is_flat:
        raise choice.place.error("the dataset holds features, not images. Remove the entry's `backbone`.")
    if is_flat and method.inputs == "maps":
        raise choice.place.error(
            f"'{choice.name}' takes feature maps, and the dataset holds vectors. "
            "Give features of shape (images, channels, height, width), or images and a backbone."
        )
