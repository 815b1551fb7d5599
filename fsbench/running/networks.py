"""Planning the network behind an entry: a backbone, and the trainings that it goes through."""

from collections.abc import Callable
from typing import Any, TypeVar

from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.job import Workspace
from fsbench.jobs.network import Built, Network
from fsbench.jobs.train import Train, TrainingData
from fsbench.running.catalogue import Catalogue, Data
from fsbench.suite.backbones import Training
from fsbench.suite.choice import Choice
from fsbench.training.fitting import fit_recipe

Shared = TypeVar("Shared")


class NetworkPlanner:
    """Plans each network once, however many entries use it."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self.workspace, self.catalogue = workspace, catalogue
        self._made: dict[tuple[object, ...], Any] = {}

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
            check_fit(train, method.component, start, backbone.method)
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


def check_fit(pool: Pool, method: Method, network: Network | None, choice: Choice) -> None:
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
