"""The plugins and datasets of one run, each set up once."""

import json
from dataclasses import dataclass
from typing import Any

from fsbench.cache.keys import Keys
from fsbench.contracts.component import Component, parameters
from fsbench.contracts.dataset import Dataset
from fsbench.data.download import downloads_allowed
from fsbench.data.pool import Pool, open_pools
from fsbench.data.presence import check_present
from fsbench.errors import FsbenchError, describe, located
from fsbench.jobs.job import Plugin
from fsbench.planning.once import Once
from fsbench.records.record import Used
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place
from fsbench.suite.plain import plain


@dataclass(frozen=True, eq=False)
class Data:
    """A dataset that is loaded."""

    dataset: Dataset
    used: Used
    pools: dict[str, Pool]

    def pool(self, split: str, purpose: str, place: Place) -> Pool:
        if split not in self.pools:
            raise place.error(
                f"{purpose} needs a {split} split, and the dataset '{self.used.name}' has only "
                f"{', '.join(self.pools) or 'none'}. Give it one, or choose another dataset."
            )
        return self.pools[split]


class Catalogue:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._components, self._plugins, self._data = Once(), Once(), Once()

    def component(self, choice: Choice) -> Any:
        """The component, with its parameters checked. No file is read."""
        # Objects from Python are told apart by identity, and the suite keeps them alive.
        return self._components(json.dumps([choice.kind, choice.written, choice.original], default=id), choice.create)

    def plugin(self, choice: Choice, variant: Component | None = None) -> Plugin[Any]:
        """The component, or a `variant` of it, with its digest. That reads the files that its parameters name."""
        component = variant or self.component(choice)
        with located(choice.place):
            return self._plugins(
                id(component), lambda: Plugin(component, _used(choice, component), self._keys.of_component(component))
            )

    def data(self, choice: Choice) -> Data:
        dataset = self.component(choice)
        with located(choice.place):
            return self._data(
                id(dataset), lambda: Data(dataset, _used(choice, dataset), open_pools(_load(dataset, choice)))
            )


def _load(dataset: Dataset, choice: Choice) -> Any:
    try:
        if not downloads_allowed.get():
            check_present(dataset)
        return dataset.load()
    except FsbenchError:
        raise
    except Exception as error:
        package = choice.provider.package
        raise FsbenchError(
            f"'{choice.name}' of {package} failed to load: {describe(error)}. Check its files."
        ) from error


def _used(choice: Choice, component: Component) -> Used:
    values = plain(parameters(component), choice.place.folder)
    return Used(
        name=choice.name, package=choice.provider.package, parameters=values, citation=str(component.citation or "")
    )
