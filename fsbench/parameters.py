"""What fsbench adds to pydantic's checks of a parameter."""

from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

paths_relative_to: ContextVar[Path] = ContextVar("paths_relative_to", default=Path())


def check_parameter(given: Any, validate: Callable[[Any], Any]) -> Any:
    """Validate a value, refusing `true` as a number and anchoring paths at the suite's folder."""
    value = validate(given)
    if _has_lost_a_boolean(given, value):
        raise ValueError("true and false are not numbers or texts. Give one")
    return _anchored(value)


def _has_lost_a_boolean(given: Any, value: Any) -> bool:
    if given is value:
        return False
    if type(given) is type(value) is dict:
        # Validation may reorder the keys or convert them, but it doesn't do both.
        keys = given if given.keys() <= value.keys() else value
        given, value = list(given.values()), [value[key] for key in keys]
    if _is_list(given) and _is_list(value):
        return any(map(_has_lost_a_boolean, given, value))
    return isinstance(given, bool) and not isinstance(value, bool)


def _is_list(value: Any) -> bool:
    return type(value) in (list, tuple)


def _anchored(value: Any) -> Any:
    if isinstance(value, Path):
        return (paths_relative_to.get() / value.expanduser()).absolute()
    if type(value) is dict:
        return {key: _anchored(item) for key, item in value.items()}
    return type(value)(map(_anchored, value)) if _is_list(value) else value
