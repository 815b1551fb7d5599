"""Cache keys: digests of everything that decides a job's output."""

import hashlib
import json
from typing import Any

from fsbench.cache.objects import ObjectHasher
from fsbench.cache.source import Sources
from fsbench.contracts.component import Component, parameters


def combine(*parts: Any) -> str:
    """The digest of plain values, other digests among them."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Keys:
    """Digests of code and components. Each run makes its own, and so sees what was edited since the last."""

    def __init__(self) -> None:
        self._sources = Sources()
        self._code: dict[type | str, str] = {}

    def of_module(self, name: str) -> str:
        """The digest of a harness module and all that it runs."""
        if name not in self._code:
            self._code[name] = combine(self._sources.closure([name]))
        return self._code[name]

    def of_component(self, component: Component) -> str:
        """The digest of a plugin's code and parameters. A path counts by what it holds."""
        cls = type(component)
        if cls not in self._code:
            self._code[cls] = self.of_object(cls, own_package=cls.__module__.partition(".")[0])
        # Attributes that `__post_init__` or a notebook set count as well.
        state = parameters(component) | vars(component)
        return combine(self._code[cls], self.of_object(state, in_parameters=True))

    def of_object(self, value: object, own_package: str = "", in_parameters: bool = False) -> str:
        """The digest of a live object, and of the source behind it."""
        hasher = ObjectHasher(in_parameters)
        hasher.add(value)
        return combine(hasher.hexdigest(), self._sources.closure(hasher.modules, own_package))
