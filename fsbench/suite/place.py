"""Places in a suite, and errors that point at them."""

import dataclasses
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from fsbench.errors import FsbenchError, suggestion
from fsbench.parameters import paths_relative_to

Keys = tuple[str | int, ...]
Problem = Mapping[str, Any]
Model = TypeVar("Model")


@dataclass(frozen=True)
class Place:
    """A path of keys into a suite. `file` is None for a suite that was given in Python."""

    file: Path | None = None
    lines: Mapping[Keys, int] = field(default_factory=dict, repr=False)
    keys: Keys = ()

    def __truediv__(self, key: str | int) -> Self:
        return replace(self, keys=(*self.keys, key))

    def __str__(self) -> str:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys).lstrip(".")
        if self.file is None:
            return path or "suite"
        known = (self.keys[:depth] for depth in range(len(self.keys), 0, -1))
        line = next((self.lines[keys] for keys in known if keys in self.lines), 1)
        return f"{self.file}:{line}: {path}" if path else f"{self.file}:{line}"

    @property
    def parent(self) -> Self:
        return replace(self, keys=self.keys[:-1])

    @property
    def folder(self) -> Path:
        """What paths are relative to."""
        return self.file.parent if self.file else Path()

    def error(self, message: str) -> FsbenchError:
        return FsbenchError(f"{self}: {message}")

    def build(self, model: Callable[..., Model], given: Any) -> Model:
        """Make a section or a component from the mapping at this place."""
        if not isinstance(given, Mapping):
            keys = ", ".join(_keys_of(model))
            raise self.error(f"expected keys and values, not {reprlib.repr(given)}. The keys here are {keys}.")
        token = paths_relative_to.set(self.folder)
        try:
            return model(**{str(key): value for key, value in given.items()})
        except ValidationError as error:
            raise self._explain(error.errors(), model, given) from None
        except FsbenchError as error:
            raise self.error(str(error)) from None
        finally:
            paths_relative_to.reset(token)

    def _explain(self, problems: Iterable[Problem], model: Any, given: Any) -> FsbenchError:
        # A misspelt key also leaves a required one missing, and a union reports each of its branches.
        problem = max(problems, key=lambda p: (_is_unknown_key(p), len(p["loc"]), not p["type"].endswith("_type")))
        place, value = self, given
        for key in problem["loc"]:
            if key in (value if isinstance(value, Mapping) else range(len(value)) if isinstance(value, list) else ()):
                place, value = place / key, value[key]
                model = _section_under(model, key)
        if _is_unknown_key(problem):
            return place.error(f"unknown key. {suggestion(problem['loc'][-1], _keys_of(model))}")
        if problem["type"] == "missing" and isinstance(value, list):
            return place.error("this list is too short. Add the missing values.")
        if problem["type"] == "missing":
            return place.error(f"`{problem['loc'][-1]}` is missing. Add it.")
        if problem["type"] == "value_error":
            return place.error(f"{str(problem['ctx']['error']).rstrip('.')}.")
        expectation = problem["msg"].partition(", unable")[0].replace("Input should", "it should")
        several = isinstance(problem["input"], list) and problem["type"] in ("int_type", "float_type", "bool_type")
        remedy = " To try several values, use `grid:` or `tune:`." if several else ""
        return place.error(f"{reprlib.repr(problem['input'])} won't do: {expectation}.{remedy}")


def _is_unknown_key(problem: Problem) -> bool:
    return problem["type"] in ("extra_forbidden", "unexpected_keyword_argument")


def _section_under(model: Any, key: str | int) -> Any:
    """The model that a key holds, be it optional or in a list. If it holds none, that is `model` still."""
    declared = getattr(getattr(model, "model_fields", {}).get(key), "annotation", None)
    types = (each for each in (declared, *get_args(declared)) if isinstance(each, type))
    return next((each for each in types if issubclass(each, BaseModel)), model)


def _keys_of(model: Any) -> Iterable[str]:
    return [each.name for each in dataclasses.fields(model)] if dataclasses.is_dataclass(model) else model.model_fields
