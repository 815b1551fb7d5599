"""Backbones as a suite gives them: a plugin's, one that is trained, or one of those under `backbones:`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fsbench.suite.choice import Choice
from fsbench.suite.place import Place
from fsbench.suite.recipe import Recipe
from fsbench.suite.schema import EntrySection, NamedBackboneSection

MAX_CHAIN = 16


@dataclass(frozen=True, eq=False)
class Training:
    """A backbone that the harness trains, starting from another."""

    start: Choice | Training
    method: Choice
    recipe: Recipe
    dataset: Choice | None
    """None for the dataset of the benchmark that uses it."""
    seeds: tuple[int, ...]
    place: Place

    @property
    def written(self) -> dict[str, Any]:
        recipe = self.recipe.model_dump(exclude_unset=True)
        if self.dataset:
            recipe["dataset"] = self.dataset.written
        written: dict[str, Any] = {"backbone": self.start.written, "method": self.method.written, "train": recipe}
        if isinstance(self.start, Training) and len(self.start.seeds) == 1:
            written["start_seed"] = self.start.seeds[0]
        return written

    def start_seed(self, seed: int) -> int:
        """The seed of the backbone that `seed` starts from: its namesake, or the only one there is."""
        return self.start.seeds[0] if isinstance(self.start, Training) and len(self.start.seeds) == 1 else seed


class Backbones:
    """Reads the `backbone`, `train` and `seeds` of entries, against a suite's named backbones."""

    def __init__(self, named: Mapping[str, Any], place: Place) -> None:
        self._sections = {name: (place / name).build(NamedBackboneSection, raw) for name, raw in named.items()}
        self._place = place
        self.named = {name: self._read_named(name, ()) for name in named}

    def read(
        self, section: EntrySection | NamedBackboneSection, place: Place, within: tuple[str, ...] = ()
    ) -> Choice | Training | None:
        if section.backbone is None:
            if section.train is not None or section.seeds:
                raise place.error("`train` and `seeds` are for a backbone, and there is none. Add `backbone: NAME`.")
            return None
        start = self._read_start(section.backbone, place / "backbone", within)
        inherited = start.seeds if isinstance(start, Training) else ()
        seeds = tuple(dict.fromkeys(section.seeds or inherited or [0]))
        if inherited and not (set(seeds) <= set(inherited) or (len(inherited) == 1 and section.train is not None)):
            raise (place / "seeds").error(f"the backbone is trained with seeds {list(inherited)}. Choose among those.")
        if section.train is None:
            return start
        if section.method is None:
            raise place.error("`train` needs a `method` whose loss to train with. Add one.")

        train, dataset = section.train, None
        if isinstance(train, Mapping) and "dataset" in train:
            train = dict(train)
            dataset = Choice.read("dataset", train.pop("dataset"), place / "train" / "dataset")
        method = Choice.read("method", section.method, place / "method")
        return Training(start, method, (place / "train").build(Recipe, train), dataset, seeds, place / "train")

    def _read_start(self, value: Any, place: Place, within: tuple[str, ...]) -> Choice | Training:
        choice = Choice.read("backbone", value, place)
        # A named backbone may take the name of the plugin that it is built on.
        if choice.given or choice.name not in self._sections or within[-1:] == (choice.name,):
            return choice
        if choice.parameters:
            raise place.error(f"'{choice.name}' is a named backbone. Set its parameters under `backbones:`.")
        return self._read_named(choice.name, within)

    def _read_named(self, name: str, within: tuple[str, ...]) -> Choice | Training:
        section, place = self._sections[name], self._place / name
        if name in within or len(within) >= MAX_CHAIN:
            raise place.error(f"backbones start from each other in a circle, or over {MAX_CHAIN} deep. Cut the chain.")
        if section.train is None and (section.method is not None or section.seeds):
            raise place.error("`method` and `seeds` have no effect without `train`. Add it, or remove them.")
        if (backbone := self.read(section, place, (*within, name))) is None:
            raise place.error("`backbone` is empty. Name one.")
        return backbone
