"""Plugins that aren't packaged: a Python file beside a suite, or a class in a notebook."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from fsbench.contracts.component import Component, default_name, kind_of
from fsbench.errors import FsbenchError, PluginError, describe
from fsbench.registry.hooks import hookimpl, listening, manager
from fsbench.registry.index import as_component

Plugin = TypeVar("Plugin")


class Offer:
    """Answers the components hook with a fixed list."""

    def __init__(self, components: Iterable[type[Component]]) -> None:
        self.components = list(components)

    @hookimpl
    def fsbench_components(self) -> list[type[Component]]:
        return self.components


def register(plugin: Plugin) -> Plugin:
    """Make a component class, a method function or an object with hooks known for the rest of this process.

    Works as a decorator. Running a notebook cell again replaces what it registered before.
    """
    unregister(plugin)
    component = _component(plugin)
    manager().register(Offer([component]) if component else plugin, _registered_name(plugin))
    return plugin


def unregister(plugin: object) -> None:
    """Undo `register`."""
    manager().unregister(name=_registered_name(plugin))


def _component(plugin: Any) -> type[Component] | None:
    if inspect.isfunction(plugin):
        return as_component(plugin, "method")
    return plugin if isinstance(plugin, type) and issubclass(plugin, Component) else None


def _registered_name(plugin: object) -> str:
    component = _component(plugin)
    return f"{kind_of(component)} {default_name(component)}" if component else f"hooks {id(plugin)}"


@contextmanager
def local_files(paths: Iterable[Path]) -> Iterator[None]:
    """Offer the components and hooks that these files define, for the length of a block."""
    with ExitStack() as stack:
        for path in dict.fromkeys(paths):
            if not path.is_file():
                raise FsbenchError(f"the plugin file {path} doesn't exist. Paths are relative to the suite file.")
            stack.enter_context(_importing_from(path.resolve().parent))
            module = _execute(path.resolve())
            stack.callback(sys.modules.pop, module.__name__, None)
            components = [value for value in vars(module).values() if isinstance(value, type) and _component(value)]
            offer = Offer(component for component in components if _is_from(component, path.resolve().parent))
            if not offer.components and not any(name.startswith("fsbench_") for name in vars(module)):
                raise PluginError(
                    f"{path} defines no plugin. Subclass fsbench.Method there, or put @fsbench.method on a function."
                )
            try:
                stack.enter_context(listening(module, offer))
            except pluggy.PluginValidationError as error:
                raise PluginError(f"{path} has a hook that doesn't fit: {error}") from error
        yield


def _is_from(component: type[Component], folder: Path) -> bool:
    """Whether a class is from a plugin file or its neighbours, as opposed to a base class that they import."""
    package = component.__module__.partition(".")[0]
    return package != "fsbench" and _lies_in(sys.modules[component.__module__], folder / package.rstrip("_"))


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a file import its neighbours, and forget them afterwards so that the next run reads them anew."""
    known, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    # Python trusts bytecode to the second, so it could run old code after a quick edit.
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            package = name.partition(".")[0]
            if package not in known and _lies_in(sys.modules[name], folder / package):
                del sys.modules[name]


def _lies_in(module: ModuleType, package: Path) -> bool:
    attributes = getattr(module, "__dict__", {})
    file = attributes.get("__file__")
    if file is None:
        return "__path__" in attributes and package.is_dir()
    return Path(file).with_suffix("").is_relative_to(package)


def _execute(path: Path) -> ModuleType:
    name = path.stem
    while name in sys.modules:  # A file called `select.py` must not replace that module.
        name += "_"
    spec = ModuleSpec(name, None, origin=str(path))
    spec.has_location = True
    module = sys.modules[name] = module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else path
        raise PluginError(f"{place}: the plugin file can't be loaded: {describe(error)}. Repair it.") from error
    return module
