"""Finding a module's source without importing it."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec


def locate(name: str) -> ModuleSpec | None:
    """The spec of a module, or None if there is no such module. No code is run, not even its package's."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent_name, _, child = name.rpartition(".")
    if not parent_name:
        return find_spec(name)
    parent = locate(parent_name)
    if parent is None or not parent.submodule_search_locations:
        return None
    return PathFinder.find_spec(child, list(parent.submodule_search_locations))
