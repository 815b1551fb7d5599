"""A component as a suite names it."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from fsbench.contracts.component import Component, default_name, kind_of, parameters
from fsbench.contracts.dataset import InMemory, Split
from fsbench.errors import FsbenchError, describe, located
from fsbench.registry.index import Provider, as_component, find, providers, with_article
from fsbench.suite.place import Place


@dataclass(frozen=True, eq=False)
class Choice:
    """A name with parameters. Nothing is imported until `create`."""

    kind: str
    name: str
    place: Place
    parameters: Mapping[str, Any] = field(default_factory=dict)
    given: type[Component] | Component | None = None
    """What Python code passed in place of a name."""
    original: object = None
    """The same, before it was wrapped. Two choices of one object are set up once."""
    other_names: Collection[str] = ()
    """What else could be meant, if no plugin has the name."""

    @classmethod
    def read(cls, kind: str, value: Any, place: Place) -> Self:
        if isinstance(value, str):
            return cls(kind, value, place)
        if isinstance(value, Mapping) and "name" in value:
            base = cls.read(kind, value["name"], place)
            if isinstance(base.given, Component):
                raise place.error(f"an object's parameters are already set. Give the {kind}'s class to set them here.")
            return replace(base, parameters={key: item for key, item in value.items() if key != "name"})
        given = _from_python(kind, value)
        if given is None:
            in_memory = " From Python, a tuple `(items, labels)` will do too." * (kind == "dataset" and not place.file)
            raise place.error(f"give {with_article(kind)}'s name, or `{{name: ..., parameter: ...}}`.{in_memory}")
        with located(place):
            component = as_component(type(given) if isinstance(given, Component) else given, kind)
        if not isinstance(given, Component):
            return cls(kind, _name_of(component), place, given=component, original=value)
        is_wrapped_module = kind == "backbone" and given is not value
        name = type(value).__name__ if is_wrapped_module else _name_of(component)
        return cls(kind, name, place, changed_parameters(given), given, value)

    @property
    def written(self) -> dict[str, Any]:
        return {"name": self.name, **self.parameters}

    @property
    def provider(self) -> Provider:
        if self.given is None:
            return find(self.kind, self.name, self.other_names)
        return Provider(self.kind, self.name, self.given if isinstance(self.given, type) else type(self.given))

    def create(self) -> Any:
        """The component, with its parameters checked."""
        if isinstance(self.given, Component):
            return self.given
        with located(self.place):
            component = self.provider.load()
        try:
            return self.place.build(component, self.parameters)
        except FsbenchError:
            raise
        except Exception as error:
            package = self.provider.package
            raise self.place.error(f"'{self.name}' of {package} can't be set up: {describe(error)}") from error


def changed_parameters(component: Component) -> dict[str, Any]:
    """The parameters that differ from their defaults."""
    fields = component.__pydantic_fields__  # type: ignore[attr-defined]
    return {
        name: value
        for name, value in parameters(component).items()
        if type(value) is not type(fields[name].default) or repr(value) != repr(fields[name].default)
    }


def _from_python(kind: str, value: Any) -> Any:
    """A component, its class or a function, for each thing that Python code may give in place of a name."""
    if isinstance(value, Component | type | partial) or inspect.isfunction(value):
        return value
    if kind == "backbone" and hasattr(value, "state_dict"):
        from fsbench.contracts.backbone import ModuleBackbone

        return ModuleBackbone(module=value)
    splits = value if isinstance(value, Mapping) else {"test": value}
    is_split = [isinstance(s, Split) or (isinstance(s, tuple) and len(s) == 2) for s in splits.values()]
    if kind == "dataset" and splits and all(is_split):
        return InMemory(splits={name: s if isinstance(s, Split) else Split(*s) for name, s in splits.items()})
    return None


def _name_of(component: type[Component]) -> str:
    target = f"{component.__module__}:{component.__qualname__}"
    names = (each.name for each in providers(kind_of(component)) if getattr(each.source, "value", None) == target)
    return next(names, default_name(component))
