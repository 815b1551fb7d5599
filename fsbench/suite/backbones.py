"""Backbones as a suite gives them: a plugin's, one that is trained, or one of those under `backbones:`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fsbench.suite.choice import Choice
from fsbench.suite.place import Place
from fsbench.suite.recipe import Recipe
from fsbench.suite.schema import EntrySection, NamedBackboneSection, TrainSection

MAX_CHAIN = 16
DATASET_KEYS = ("dataset", "validate_on")


@dataclass(frozen=True, eq=False)
class Operation:
    """A step of a design: an operator, and the backbone that gives its reference features."""

    operator: Choice
    features: Choice | Training | None

    @property
    def features_seed(self) -> int:
        """A reference is the same for all the seeds of the training that it serves."""
        return self.features.seeds[0] if isinstance(self.features, Training) else 0

    @property
    def written(self) -> dict[str, Any]:
        features = {"features": self.features.written, "features_seed": self.features_seed} if self.features else {}
        return {"operator": self.operator.written, **features}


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
    design: tuple[Operation, ...] = ()
    validate_on: Choice | None = None
    """None for the dataset that it is trained on."""

    @property
    def written(self) -> dict[str, Any]:
        recipe = self.recipe.model_dump(exclude_unset=True)
        recipe |= {key: choice.written for key in DATASET_KEYS if (choice := getattr(self, key))}
        if self.design:
            recipe["design"] = [operation.written for operation in self.design]
        written: dict[str, Any] = {"backbone": self.start.written, "method": self.method.written, "train": recipe}
        if isinstance(self.start, Training) and len(self.start.seeds) == 1:
            written["start_seed"] = self.start.seeds[0]
        return written

    def start_seed(self, seed: int) -> int:
        """The seed of the backbone that `seed` starts from: its namesake, or the only one there is."""
        if self.recipe.frozen and isinstance(self.start, Choice):  # So that all seeds share its features.
            return 0
        return self.start.seeds[0] if isinstance(self.start, Training) and len(self.start.seeds) == 1 else seed


def lineage(backbone: Choice | Training | None) -> Iterator[Choice | Training]:
    """A backbone and all that it rests on: those that it starts from, and the references of their designs."""
    if backbone:
        yield backbone
    if isinstance(backbone, Training):
        for earlier in dict.fromkeys([backbone.start, *(operation.features for operation in backbone.design)]):
            yield from lineage(earlier)


def choices_behind(backbone: Choice | Training | None) -> Iterator[Choice]:
    """Every plugin that it takes to make a backbone."""
    for each in lineage(backbone):
        if isinstance(each, Choice):
            yield each
        else:
            operators = (operation.operator for operation in each.design)
            yield from filter(None, [each.method, each.dataset, each.validate_on, *operators])


class Backbones:
    """Reads the `backbone`, `train` and `seeds` of entries, against a suite's named backbones."""

    def __init__(self, named: Mapping[str, Any], place: Place) -> None:
        self._sections = {name: (place / name).build(NamedBackboneSection, raw) for name, raw in named.items()}
        self._place = place
        self.named = {name: self._read_named(name, ()) for name in named}

    def read(
        self,
        section: EntrySection | NamedBackboneSection,
        place: Place,
        backbone_at: Place,
        within: tuple[str, ...] = (),
    ) -> Choice | Training | None:
        """`backbone_at` is where the section got its `backbone`, which may be from the benchmark."""
        if section.backbone is None:
            if section.train is not None or section.seeds:
                raise place.error("`train` and `seeds` are for a backbone, and there is none. Add `backbone: NAME`.")
            return None
        start = self._read_start(section.backbone, backbone_at, within)
        inherited = start.seeds if isinstance(start, Training) else ()
        seeds = tuple(dict.fromkeys(section.seeds or inherited or [0]))
        if inherited and not (set(seeds) <= set(inherited) or (len(inherited) == 1 and section.train is not None)):
            raise (place / "seeds").error(f"the backbone is trained with seeds {list(inherited)}. Choose among those.")
        if section.train is None:
            return start
        if section.method is None:
            raise place.error("`train` needs a `method` whose loss to train with. Add one.")

        method, at = Choice.read("method", section.method, place / "method"), place / "train"
        train = at.build(TrainSection, section.train)
        dataset, validate_on = (
            Choice.read("dataset", getattr(train, key), at / key) if key in train.model_fields_set else None
            for key in DATASET_KEYS
        )
        design = tuple(self._read_design(train.design, at / "design", within))
        return Training(start, method, train.recipe(), dataset, seeds, at, design, validate_on)

    def _read_design(self, value: Any, place: Place, within: tuple[str, ...]) -> Iterator[Operation]:
        """One operator or a list of them. A step that names no `features` has those of the step before."""
        features = None
        is_list = isinstance(value, list | tuple)
        for number, step in enumerate(value if is_list else [] if value is None else [value]):
            at = place / number if is_list else place
            if isinstance(step, Mapping) and "features" in step:
                features = self._read_start(step["features"], at / "features", within, may_be_namesake=False)
                step = {key: item for key, item in step.items() if key != "features"}
            yield Operation(Choice.read("operator", step, at), features)

    def _read_start(
        self, value: Any, place: Place, within: tuple[str, ...], may_be_namesake: bool = True
    ) -> Choice | Training:
        choice = Choice.read("backbone", value, place)
        # A named backbone may take the name of the plugin that it is built on.
        if choice.given or choice.name not in self._sections or (may_be_namesake and within[-1:] == (choice.name,)):
            return replace(choice, other_names=self._sections.keys() - set(within))
        if choice.parameters:
            raise place.error(f"'{choice.name}' is a named backbone. Set its parameters under `backbones:`.")
        return self._read_named(choice.name, within)

    def _read_named(self, name: str, within: tuple[str, ...]) -> Choice | Training:
        section, place = self._sections[name], self._place / name
        if name in within or len(within) >= MAX_CHAIN:
            raise place.error(f"backbones start from each other in a circle, or over {MAX_CHAIN} deep. Cut the chain.")
        if section.train is None and (section.method is not None or section.seeds):
            raise place.error("`method` and `seeds` have no effect without `train`. Add it, or remove them.")
        if (backbone := self.read(section, place, place / "backbone", (*within, name))) is None:
            raise place.error("`backbone` is empty. Name one.")
        return backbone
