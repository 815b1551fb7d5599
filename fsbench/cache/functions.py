"""What a live function can reach: globals, the members of helper modules, and files that it names."""

import dis
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fsbench.cache.contents import file_digests
from fsbench.cache.source import is_users

DATA_SUFFIXES = (
    *(".bin", ".ckpt", ".csv", ".joblib", ".json", ".npy", ".npz", ".onnx"),
    *(".pickle", ".pkl", ".pt", ".pth", ".safetensors", ".toml", ".yaml", ".yml"),
)


def reached_by(function: FunctionType, enclosed: list[Any]) -> list[Any]:
    """The values that a function reads from outside itself."""
    steps = list(_instructions(function.__code__))
    globals_read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    attributes_read = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")}
    reached = [function.__globals__[name] for name in sorted(globals_read & function.__globals__.keys())] + enclosed
    for name in filter(is_users, imported_by(function)):
        # Imported now, so that the digest is the same before and after the function's first call.
        with suppress(Exception):
            reached += [import_module(name), import_module(name.partition(".")[0])]
            for attribute in sorted(attributes_read - vars(reached[-2]).keys()):
                with suppress(ImportError):
                    import_module(f"{name}.{attribute}")
    if "globals" in globals_read:
        reached += _members(function.__globals__)

    for holder in reached:  # The list grows, to follow `helpers.distances.cosine`.
        if isinstance(holder, ModuleType) and (holder.__name__ == "fsbench" or is_users(holder.__name__)):
            members = [getattr(holder, name) for name in sorted(attributes_read & set(dir(holder)))]
            members += (
                _members(vars(holder)) if globals_read & {"getattr", "vars"} and is_users(holder.__name__) else []
            )
            reached += [member for member in members if not any(member is each for each in reached)]
    return reached


def imported_by(function: FunctionType) -> list[str]:
    """The modules that a function imports in its body."""
    steps, names = list(_instructions(function.__code__)), []
    for index, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level = next(each.argval for each in reversed(steps[:index]) if type(each.argval) is int and _loads(each))
            with suppress(ImportError):
                names.append(resolve_name("." * level + step.argval, function.__globals__.get("__package__")))
    return names


def data_file_digest(name: str, folders: Iterable[Path]) -> str:
    """The content of the weights or settings that `name` may refer to, from any of `folders`. Mostly nothing."""
    if not name.endswith(DATA_SUFFIXES):
        return ""
    found = [path for folder in folders if os.path.isfile(path := folder / os.path.expanduser(name))]
    return "".join(sorted(set(file_digests(found)))) if found else ""


def _loads(step: dis.Instruction) -> bool:
    return step.opname.startswith("LOAD_")


def _members(namespace: dict[str, Any]) -> list[Any]:
    # A package's submodules come and go with what else was imported.
    return [value for name, value in sorted(namespace.items()) if name[:2] != "__" and type(value) is not ModuleType]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
