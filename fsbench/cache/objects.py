"""Digests of live objects: values, tensors, modules, classes and functions.

Source files can't be the whole of a key. A notebook has none, and a process runs the code that it imported, whatever
the file says by now.
"""

import dis
import functools
import hashlib
import io
import os
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from fsbench.cache.source import release_of

PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...))
STATELESS = (io.TextIOBase, type(os.environ), type(threading.Lock()), type(threading.RLock()))


class ObjectHasher:
    """Hashes all that an object can reach, and collects the modules whose source should be hashed beside it."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # The objects are held, so that no id is used again.

    def hexdigest(self) -> str:
        return self._hash.hexdigest()

    def add(self, *values: Any) -> None:
        for value in values:
            if type(value) in PLAIN:
                self._hash.update(f"{value!r};".encode())
            elif type(value) is tuple:
                self.add("tuple", len(value), *value)
            elif type(value) in (set, frozenset):
                self.add("set", len(value), *sorted(value, key=repr))
            elif id(value) in self._seen:
                self.add("again", self._seen[id(value)][0])
            else:
                self._seen[id(value)] = len(self._seen), value
                self.add(*self._parts(value))

    def _parts(self, value: Any) -> tuple[Any, ...]:
        torch: Any = sys.modules.get("torch")  # Without it there are no tensors, and datasets open seconds sooner.
        match value:
            case _ if torch and isinstance(value, torch.Tensor) and not (value.is_sparse or value.is_quantized):
                flat = value.detach().cpu().contiguous().view(-1).view(torch.uint8)
                return str(value.dtype), tuple(value.shape), hashlib.sha256(flat.numpy().data).digest()
            case np.ndarray() if not value.dtype.hasobject:
                return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
            case list() if type(value) is list:
                return "list", len(value), *value
            case dict() | MappingProxyType() if type(value) in (dict, MappingProxyType):
                return "dict", len(value), *value.items()
            case ModuleType():
                self._uses(value.__name__)
                return "module", value.__name__
            case type():
                return self._class_parts(value)
            case FunctionType():
                return self._function_parts(value)
            case CodeType():
                return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_argcount
            case staticmethod() | classmethod():
                return type(value).__name__, value.__func__
            case property():
                return value.fget, value.fset
            case functools.cached_property():
                return (value.func,)
            case _ if isinstance(value, STATELESS):
                return (type(value).__name__,)
        return _pickled_parts(value)

    def _uses(self, module: str) -> bool:
        """Note that `module` is used, and say whether it is the user's code, whose live objects matter."""
        package = module.partition(".")[0]
        if module != "__main__":
            self.modules.add(module)
        return not (package == "fsbench" or package in sys.stdlib_module_names or release_of(package))

    def _class_parts(self, cls: type) -> tuple[Any, ...]:
        if not self._uses(cls.__module__):
            return cls.__module__, cls.__qualname__
        members = {
            name: member
            for name, member in vars(cls).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return cls.__qualname__, cls.__bases__, members

    def _function_parts(self, function: FunctionType) -> tuple[Any, ...]:
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable isn't set yet.
                enclosed.append(cell.cell_contents)
        if not self._uses(function.__globals__.get("__name__", "__main__")):
            return function.__module__, function.__qualname__, enclosed
        instructions = list(_instructions(function.__code__))
        self.modules |= {step.argval for step in instructions if step.opname == "IMPORT_NAME" and step.argval}
        globals_read = {step.argval for step in instructions if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        attributes_read = {step.argval for step in instructions if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        reached = [function.__globals__[name] for name in sorted(globals_read) if name in function.__globals__]
        reached += enclosed
        for holder in reached:  # The list grows, to follow `helpers.distances.cosine`.
            if isinstance(holder, ModuleType) and self._uses(holder.__name__):
                members = [vars(holder)[name] for name in sorted(attributes_read & vars(holder).keys())]
                reached += [member for member in members if not any(member is each for each in reached)]
            elif holder is sys.modules["fsbench"]:
                reached += [getattr(holder, name) for name in sorted(attributes_read & set(dir(holder)))]
        return function.__code__, function.__defaults__, function.__kwdefaults__, reached


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _pickled_parts(value: Any) -> tuple[Any, ...]:
    """What pickle would store of an object. If it can't say, the digest is random and nothing is reused."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return (uuid.uuid4().hex,)
    if isinstance(recipe, str):
        return getattr(value, "__module__", None), recipe, getattr(value, "__wrapped__", None)
    return tuple(list(part) if isinstance(part, Iterator) else part for part in recipe)
