"""A benchmark's entries, with their grids expanded."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fsbench.errors import located
from fsbench.suite.backbones import Backbones, Training
from fsbench.suite.choice import Choice
from fsbench.suite.grids import MAX_POINTS, points, short_keys, with_point
from fsbench.suite.place import Place
from fsbench.suite.plain import spelled_out
from fsbench.suite.schema import EntrySection

NO_METHOD = "none"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method on a backbone. A tuned entry has one for each point that it tries."""

    method: Choice
    backbone: Choice | Training | None
    precision: str
    tuned: Mapping[str, Any]

    @property
    def written(self) -> dict[str, Any]:
        backbone = self.backbone and self.backbone.written
        return {"method": self.method.written, "backbone": backbone, "precision": self.precision}


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of a board."""

    label: str
    candidates: tuple[Candidate, ...]
    is_tuned: bool
    seeds: tuple[int, ...]
    family: str
    """The label before its grid was expanded."""
    point: Mapping[str, Any]
    """Its values in that grid."""
    published: dict[str, float]
    section: EntrySection
    place: Place


def read_entries(
    items: Sequence[Any], place: Place, backbones: Backbones, precision: str, backbone: Any = None
) -> list[Entry]:
    """`precision` and `backbone` are the benchmark's, and serve the entries that name none."""
    entries: list[Entry] = []
    candidates = 0
    for item, at in _spliced(items, place):
        raw = _as_entry(item)
        backbone_at = (at if "backbone" in raw or backbone is None else place.parent) / "backbone"
        for entry in _expand({"backbone": backbone, **raw}, at, backbone_at, backbones, precision):
            entries.append(entry)
            if (candidates := candidates + len(entry.candidates)) > MAX_POINTS:
                raise place.error(f"there are over {MAX_POINTS:,} entries and tuned points, the limit. Split them up.")
    return _with_distinct_labels(entries)


def _spliced(items: Sequence[Any], place: Place) -> Iterator[tuple[Any, Place]]:
    """A list among the entries stands for its items, so that benchmarks can share one through an alias."""
    for index, item in enumerate(items):
        if not isinstance(item, list):
            yield item, place / index
        elif item:
            yield from ((inner, place / index / number) for number, inner in enumerate(item))
        else:
            raise (place / index).error("this list is empty. Put entries in it, or remove it.")


def _as_entry(item: Any) -> Mapping[str, Any]:
    """An entry's keys. A method on its own will do for a whole entry."""
    return item if isinstance(item, Mapping) and "name" not in item else {"method": item}


def _expand(
    raw: Mapping[str, Any], place: Place, backbone_at: Place, backbones: Backbones, precision: str
) -> Iterator[Entry]:
    if "train" in raw and raw["train"] is None:
        raise (place / "train").error("it is empty. Give at least `steps`, indented under it, or remove it.")
    grid = list(points(raw.get("grid"), place / "grid"))
    for number, point in enumerate(grid):
        candidates, seeds = [], set()
        for tuned in points(raw.get("tune"), place / "tune"):
            if both := point.keys() & tuned.keys():
                raise place.error(f"`{min(both)}` is in both `grid` and `tune`. Keep it in one.")
            with located(place):
                written = with_point(raw, point | tuned)
            section = place.build(EntrySection, written)
            method = Choice.read("method", NO_METHOD if section.method is None else section.method, place / "method")
            backbone = backbones.read(section, place, backbone_at)
            candidates.append(Candidate(method, backbone, section.precision or precision, tuned))
            seeds.add(tuple(dict.fromkeys(section.seeds or getattr(backbone, "seeds", [0]))))
        if len(seeds) > 1:
            raise place.error("the backbones under `tune` have different seeds. Give this entry `seeds` that all have.")

        varied = {*point, *candidates[0].tuned}
        family = section.label or _default_label(section, varied, place)
        if section.label or point.keys() - {"method", "backbone"}:
            label = spelled_out(family, short_keys(point), place.folder)
        else:  # As if the entry were written out.
            label = _default_label(section, {*candidates[0].tuned}, place)
        published, is_tuned = _published(section, number, len(grid), place / "published"), bool(raw.get("tune"))
        yield Entry(label, tuple(candidates), is_tuned, seeds.pop(), family, point, published, section, place)


def _published(section: EntrySection, number: int, count: int, place: Place) -> dict[str, float]:
    """The figures for one of a grid's `count` points."""
    figures = {}
    for setting, given in section.published.items():
        if isinstance(given, list) and len(given) != count:
            raise (place / setting).error(f"give one figure, or one for each of the grid's points, which are {count}.")
        figures[setting] = given[number] if isinstance(given, list) else given
    return {setting: figure for setting, figure in figures.items() if figure is not None}


def _default_label(section: EntrySection, varied: set[str], place: Place) -> str:
    """Such as `tim (steps=50) / conv4`, without what a grid varies."""
    parts = []
    for kind, value in (("method", section.method), ("backbone", section.backbone)):
        if value is not None and kind not in varied:
            choice = Choice.read(kind, value, place)
            fixed = {key: item for key, item in choice.parameters.items() if f"{kind}.{key}" not in varied}
            parts.append(spelled_out(choice.name, fixed, place.folder))
    return " / ".join(parts) + (", tuned" if section.tune else "") if parts else "entry" if varied else "features"


def _with_distinct_labels(entries: list[Entry]) -> list[Entry]:
    """Where default labels clash, add the recipe and the precision. Any other clash is the user's to settle."""
    counts = Counter(entry.label for entry in entries)
    by_label: dict[str, Entry] = {}
    for entry in entries:
        if counts[entry.label] > 1 and not entry.section.label:
            details = {**(entry.section.train or {}), **entry.section.model_dump(include={"precision", "seeds"})}
            details = {key: value for key, value in details.items() if value is not None}
            entry = replace(entry, label=spelled_out(entry.label, details, entry.place.folder))
        if by_label.setdefault(entry.label, entry) is not entry:
            raise entry.place.error(f"another entry is also labelled '{entry.label}'. Give each its own `label`.")
    return list(by_label.values())
