"""Grids: every combination of some values, written into an entry."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from fsbench.errors import FsbenchError
from fsbench.suite.place import Place

MAX_POINTS = 10_000
PARTS = ("method", "backbone", "train", "precision")


def points(grid: Any, place: Place) -> Iterator[dict[str, Any]]:
    """Each combination in a grid such as `{method.steps: [10, 50]}`. No grid gives one empty point."""
    if grid is None:
        grid = {}
    if not isinstance(grid, Mapping):
        raise place.error("expected parameters with lists of values, such as `{method.steps: [10, 50]}`.")
    grid = {str(key): _listed(values) for key, values in grid.items()}
    for key, values in grid.items():
        if key.partition(".")[0] not in PARTS:
            raise (place / key).error(f"say whose parameter this is, as in `method.{key}` or `train.{key}`.")
        if isinstance(values, Mapping) and values:
            raise (place / key).error(f"expected a list of values. Name a parameter as `{key}.{next(iter(values))}`.")
        if not isinstance(values, list) or not values:
            raise (place / key).error("expected a list of values, such as `[10, 50]`.")
    if math.prod(map(len, grid.values())) > MAX_POINTS:
        raise place.error(f"this grid has more than {MAX_POINTS:,} points, which is the limit. Thin it out.")
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def with_point(entry: Mapping[str, Any], point: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of an entry with the point's values in it. Whole parts go in before their parameters."""
    changed = dict(entry)
    for key in sorted(point, key=lambda key: key.count(".")):
        changed = _with_value(changed, key.split("."), point[key], key)
    return changed


def _with_value(holder: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    part, *rest = path
    if isinstance(holder, list | tuple):
        items, position = list(holder), _position(holder, part, key)
        items[position] = _with_value(items[position], rest, value, key)
        return items
    keys = dict(holder) if isinstance(holder, Mapping) else {"name": holder} if holder else {}
    return keys | {part: _with_value(keys.get(part), rest, value, key)}


def _position(items: Sequence[Any], part: str, key: str) -> int:
    """An item of a list, such as a step of a design, by its number from 0 or by a name that no other has."""
    names = [item.get("name") if isinstance(item, Mapping) else item for item in items]
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    if names.count(part) != 1:
        raise FsbenchError(
            f"in `{key}`, '{part}' must pick one of [{', '.join(map(str, names))}]. "
            "Give its name, or its number from 0."
        )
    return names.index(part)


def short_keys(point: Mapping[str, Any]) -> dict[str, Any]:
    """The point with `method.steps` as `steps`, unless two keys would then be one."""
    short = {key.rpartition(".")[2]: value for key, value in point.items()}
    return short if len(short) == len(point) else dict(point)


def _listed(values: Any) -> Any:
    """A sequence or an array as a list of plain numbers, which a notebook's often aren't."""
    if isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1:
        return [value.item() if getattr(value, "ndim", None) == 0 else value for value in values[: MAX_POINTS + 1]]
    return values
