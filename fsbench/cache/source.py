"""What a module's behaviour rests on: its source and, followed all the way, that of its imports."""

import ast
import hashlib
import os
import pkgutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from fsbench.exports import EXPORTS
from fsbench.registry.modules import locate

# Parts of the harness that carry results about but can't change one. A job's own module is hashed by that job.
PLUMBING = tuple(
    f"fsbench.{part}."
    for part in (
        *("api", "boards", "cache", "errors", "exports", "files", "jobs"),
        *("parameters", "planning", "records", "registry", "running", "statistics", "suite"),
    )
)
# Shortcuts past `packages_distributions`, which reads the file list of every installed package.
DISTRIBUTIONS = {"PIL": "pillow", "sklearn": "scikit-learn", "yaml": "pyyaml"}
STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), os.path.join(sys.base_prefix, "DLLs"), sys.base_exec_prefix + "/lib")
ANY_NEIGHBOUR = "*"


class Sources:
    """Source digests, as of one moment: each file is read once."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[str, set[str]]] = {}

    def closure(self, modules: Iterable[str], own_package: str = "") -> dict[str, str]:
        """The digest of each of `modules` and of all that they import. A released library gives just its version.

        `own_package` is followed file by file even if it was released, since its author may edit it in place.
        """
        found: dict[str, str] = {}
        waiting = list(modules)
        while waiting:
            name = waiting.pop()
            package, parent = name.partition(".")[0], name.rpartition(".")[0]
            if name in found or name == "fsbench":
                continue
            if package != "fsbench" and (version := release_of(package)) and package != own_package:
                found[package] = version
                continue
            if name not in self._read:
                self._read[name] = read_module(name)
            found[name], imports = self._read[name]
            waiting += [each for each in (*imports, parent) if each and not f"{each}.".startswith(PLUMBING)]
        return {name: digest for name, digest in sorted(found.items()) if digest}


def is_users(module: str) -> bool:
    """Whether a module is neither the harness nor a released library, so that it may have changed at any time."""
    package = module.partition(".")[0]
    return package == "__main__" or not (package == "fsbench" or release_of(package))


def release_of(package: str) -> str | None:
    """The version of a package that came with Python or from an index. Other code can change without one."""
    spec = locate(package)
    return _release_at(package, (spec.origin or "", *(spec.submodule_search_locations or ())) if spec else ("",))


@cache
def _release_at(package: str, places: tuple[str, ...]) -> str | None:
    # By the place too, since the user's `trace.py` is not the standard library's.
    if package in sys.stdlib_module_names and (not os.path.isabs(places[0]) or places[0].startswith(STANDARD_LIBRARY)):
        return "python"
    if not any("site-packages" in place or "dist-packages" in place for place in places):
        return None
    distributions = list(metadata.distributions(name=DISTRIBUTIONS.get(package, package)))[:1] or [
        metadata.distribution(name) for name in _distributions_by_package().get(package, ())
    ]
    versions = " ".join(sorted(distribution.version for distribution in distributions))
    if not any(distribution.read_text("direct_url.json") for distribution in distributions):
        return versions or None
    # From a path or a repository, the same version can be installed again with other code.
    return f"{versions} {_installed_digest(package, distributions)}" if _is_compiled(places) else None


_distributions_by_package = cache(metadata.packages_distributions)


def _is_compiled(places: tuple[str, ...]) -> bool:
    # Such as torch from a wheel file: far too large to follow, and its Python files aren't what it runs.
    return any(file.suffix in (".so", ".pyd") for place in places[1:] for file in Path(place).iterdir())


def _installed_digest(package: str, distributions: Iterable[metadata.Distribution]) -> str:
    """Of the hashes that the installer noted for the package's files. Those of scripts depend on the environment."""
    lines = (line for each in distributions for line in (each.read_text("RECORD") or "").splitlines())
    hashed = sorted(line for line in lines if line.startswith(f"{package}/") and ".pyc," not in line)
    return hashlib.sha256("".join(hashed).encode()).hexdigest()


def read_module(name: str) -> tuple[str, set[str]]:
    """A module's digest, and the names of what it imports. Both are empty if it has no file."""
    spec = locate(name)
    if spec is None or not spec.origin or not Path(spec.origin).is_file():
        return "", set()
    source, imports = Path(spec.origin).read_bytes(), set()
    if spec.origin.endswith(".py"):
        package = name if spec.submodule_search_locations is not None else name.rpartition(".")[0]
        with suppress(SyntaxError):  # It will be reported when it is imported.
            imports = set(_imports(ast.parse(source), package))
        if ANY_NEIGHBOUR in imports:
            neighbours = pkgutil.iter_modules([os.path.dirname(spec.origin)], package and f"{package}.")
            imports = imports - {ANY_NEIGHBOUR} | {neighbour.name for neighbour in neighbours}
    return hashlib.sha256(source).hexdigest(), imports


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Every name in `tree` that may be a module it uses, in function bodies too."""
    nodes = [tree]
    for node in nodes:  # The list grows.
        match node:
            case ast.Name() | ast.Constant():  # Half of all nodes.
                continue
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module="fsbench", names=[ast.alias(name="*")], level=0):
                yield from EXPORTS.values()
            case ast.ImportFrom(module=module, names=aliases, level=level):
                with suppress(ImportError):
                    parent = resolve_name("." * level + (module or ""), package)
                    for alias in aliases:
                        yield (parent == "fsbench" and EXPORTS.get(alias.name)) or f"{parent}.{alias.name}"
            case ast.Attribute(value=ast.Name(), attr=name) if name in EXPORTS:
                yield EXPORTS[name]
            case ast.Call(func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__")):
                yield from (
                    str(name.value) if isinstance(name, ast.Constant) else ANY_NEIGHBOUR for name in node.args[:1]
                )
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), orelse=otherwise):
                nodes += otherwise
                continue
        nodes += ast.iter_child_nodes(node)
