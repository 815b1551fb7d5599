"""Digests of live objects: values, tensors, modules, classes and functions.

Source files can't be the whole of a key. A notebook has none, and a process runs the code that it imported, whatever
the file says by now.
"""

import copyreg
import functools
import hashlib
import io
import logging
import os
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from fsbench.cache.contents import path_digest
from fsbench.cache.functions import data_file_digest, imported_by, reached_by
from fsbench.cache.source import is_users

PLAIN = (type(None), bool, int, float, complex, bytes, type(...))
STATELESS = (io.TextIOBase, type(os.environ), type(threading.Lock()), type(threading.RLock()))


class ObjectHasher:
    """Hashes all that an object can reach, and collects the modules whose source should be hashed beside it.

    A path among parameters counts by what it holds, wherever that lies. A path in code may as well be an output, so it
    counts by its name and, if it looks like weights or settings, by its content too.
    """

    def __init__(self, in_parameters: bool = False) -> None:
        self.modules: set[str] = set()
        self._in_parameters = in_parameters
        self._folders = [Path()]  # What a relative file name in code may be relative to.
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # The objects are held, so that no id is used again.

    def hexdigest(self) -> str:
        return self._hash.hexdigest()

    def add(self, *values: Any) -> None:
        for value in values:
            if type(value) in PLAIN:
                self._hash.update(f"{value!r};".encode())
            elif isinstance(value, Path) and self._in_parameters:
                self.add("path", path_digest(value))
            elif isinstance(value, Path) or type(value) is str:
                self._hash.update(f"{value!r}{data_file_digest(str(value), self._folders)};".encode())
            elif type(value) is tuple:
                self.add("tuple", len(value), *value)
            elif type(value) in (set, frozenset):
                self.add("set", len(value), *sorted(value, key=repr))
            elif id(value) in self._seen:
                self.add("again", self._seen[id(value)][0])
            else:
                self._seen[id(value)] = len(self._seen), value
                was_in_parameters = self._in_parameters
                self._in_parameters &= not isinstance(value, type | FunctionType)
                self.add(*self._parts(value))
                self._in_parameters = was_in_parameters

    def _parts(self, value: Any) -> tuple[Any, ...]:
        match value:
            case np.ndarray() if not value.dtype.hasobject:
                return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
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
        return _torch_parts(value) or _pickled_parts(value)

    def _uses(self, module: str) -> bool:
        """Note that `module` is used, and say whether it is the user's code, whose live objects matter."""
        if module != "__main__":
            self.modules.add(module)
        return is_users(module)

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
        self.modules.update(imported_by(function))
        if (folder := Path(function.__code__.co_filename).parent) not in self._folders:
            self._folders.append(folder)
        state = function.__defaults__, function.__kwdefaults__, vars(function)
        return function.__code__, *state, reached_by(function, enclosed)


def _torch_parts(value: Any) -> tuple[Any, ...]:
    torch: Any = sys.modules.get("torch")  # Without it there are no tensors, and datasets open seconds sooner.
    if torch and isinstance(value, torch.nn.Module):
        return type(value), vars(value)
    if not (torch and isinstance(value, torch.Tensor)):
        return ()
    if torch.nn.parameter.is_lazy(value):
        return ("lazy",)
    dense = (value.dequantize() if value.is_quantized else value.detach().to_dense()).cpu()
    content = dense.reshape(-1).clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy()
    return str(value.dtype), tuple(value.shape), value.requires_grad, hashlib.sha256(content.data).digest()


def _pickled_parts(value: Any) -> tuple[Any, ...]:
    """What pickle would store of an object. If it can't say, the digest is random and nothing is reused."""
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        _warn_of(type(value).__name__)
        return (uuid.uuid4().hex,)
    if isinstance(recipe, str):
        return getattr(value, "__module__", None), recipe, getattr(value, "__wrapped__", None)
    return tuple(list(part) if isinstance(part, Iterator) else part for part in recipe)


@functools.cache
def _warn_of(kind: str) -> None:
    message = "Warning: a plugin holds a %s, whose content can't be read. What rests on it is computed on every run."
    logging.getLogger("fsbench").warning(message, kind)
