"""What fsbench adds to pydantic's checks of a parameter."""

from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

paths_relative_to: ContextVar[Path] = ContextVar("paths_relative_to", default=Path())


def check_parameter(given: Any, validate: Callable[[Any], Any]) -> Any:
    """Validate a value, refusing `true` as a number and anchoring paths at the suite's folder."""
    value = validate(given)
    pairs = zip(given, value, strict=True) if _is_list(given) and _is_list(value) else [(given, value)]
    if any(isinstance(before, bool) and not isinstance(after, bool) for before, after in pairs):
        raise ValueError("true and false are not numbers or texts. Give one")
    return _anchored(value)


def _is_list(value: Any) -> bool:
    return type(value) in (list, tuple)


def _anchored(value: Any) -> Any:
    if isinstance(value, Path):
        return (paths_relative_to.get() / value.expanduser()).absolute()
    if type(value) is dict:
        return {key: _anchored(item) for key, item in value.items()}
    return type(value)(map(_anchored, value)) if _is_list(value) else value
