"""The index of components. It is read from package metadata, and a plugin is imported only when its name is used."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import TYPE_CHECKING, Any

from fsbench.errors import PluginError, describe, suggestion
from fsbench.registry.hooks import manager

if TYPE_CHECKING:
    from fsbench.contracts.component import Component

KINDS = ("method", "backbone", "dataset", "protocol", "metric", "operator")


@dataclass(frozen=True)
class Provider:
    """One offer of a component under a name."""

    kind: str
    name: str
    source: EntryPoint | type[Component]
    """Tell them apart by `type`: once Dask is imported, entry points may be of its backport's class."""

    @property
    def package(self) -> str:
        """Who offers it: a distribution and its version, or a local module."""
        if isinstance(self.source, type):
            return f"local {self.source.__module__}"
        return release(self.source.dist)

    def load(self) -> type[Component]:
        try:
            return as_component(self.source if isinstance(self.source, type) else self.source.load(), self.kind)
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"the {self.kind} '{self.name}' of package {self.package} is broken: {describe(error)}. "
                "Repair or reinstall that package."
            ) from error


def with_article(kind: str) -> str:
    return f"{'an' if kind == 'operator' else 'a'} {kind}"


@cache
def release(distribution: Any) -> str:
    metadata = distribution.metadata
    return f"{metadata['Name']} {metadata['Version']}"


@cache
def installed() -> EntryPoints:
    """Our entry points. Each run clears this cache, to see packages that were installed in the meantime."""
    everything = entry_points()
    return EntryPoints(point for kind in KINDS for point in everything.select(group=f"fsbench.{kind}s"))


def providers(kind: str) -> list[Provider]:
    """Everything on offer of one kind, clashes included."""
    found = [Provider(kind, point.name, point) for point in installed().select(group=f"fsbench.{kind}s")]
    offered = dict.fromkeys(component for offer in manager().hook.fsbench_components() for component in offer)
    if offered:
        from fsbench.contracts.component import default_name, kind_of

        classes = (each if isinstance(each, type) else as_component(each, "method") for each in offered)
        found += [Provider(kind, default_name(each), each) for each in classes if kind_of(each) == kind]
    return sorted(found, key=lambda provider: provider.name)


def find(kind: str, name: str, other_names: Iterable[str] = ()) -> Provider:
    """The one provider of a name. If there is none, `other_names` may be suggested too."""
    candidates = providers(kind)
    matches = [provider for provider in candidates if provider.name == name]
    if len(matches) > 1:
        packages = " and by ".join(provider.package for provider in matches)
        raise PluginError(f"the {kind} '{name}' is offered by {packages}. Rename or uninstall one of them.")
    if name.endswith(".py"):
        raise PluginError(f"'{name}' is a file. List it under `plugins:`, and name its {kind} here.")
    if not matches:
        known = {*other_names, *(each.name for each in candidates)}
        raise PluginError(f"no {kind} is named '{name}'. {suggestion(name, known)}")
    return matches[0]


def as_component(target: Any, kind: str) -> type[Component]:
    """Check that `target` is a component class of this kind. A plain function will do for a method."""
    from fsbench.contracts.component import Component, kind_of

    if kind == "method" and (inspect.isfunction(target) or isinstance(target, partial)):
        from fsbench.contracts.function import method

        return method(target)
    if not (isinstance(target, type) and issubclass(target, Component) and kind_of(target) == kind):
        name = getattr(target, "__name__", type(target).__name__)
        raise PluginError(f"{name} is not a subclass of fsbench.{kind.title()}")
    return target
