"""The `train:` section of an entry."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from fsbench.suite.section import Section

Augmentation = Literal["crop", "flip", "resized-crop", "affine", "jitter"]
Count = Annotated[int, Field(ge=1, le=100_000_000)]
Ways = Annotated[int, Field(ge=2)]
OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)


class Validation(Section):
    """The episodes on the validation classes that pick the best checkpoint. What is left out fits itself to them."""

    every: Count | None = None
    ways: Ways | None = None
    shots: Count | None = None
    queries: Count | None = None
    episodes: Annotated[int, Field(ge=1, le=1_000_000)] = 1000


class Recipe(Section):
    """How to train. The shape of an episode, where it is left out, fits itself to the training classes."""

    steps: Count

    ways: Ways | None = None
    shots: Count | None = None
    queries: Count | None = None
    episodes: Count = 1
    batch_size: Annotated[int, Field(ge=2)] = 128
    balanced: bool = False
    augment: Annotated[tuple[Augmentation, ...], OneOrSeveral] | None = None

    frozen: bool = False
    """Train just the method's own modules, on features that are computed once."""
    views: Annotated[int, Field(ge=0, le=64)] = 0
    """With `frozen`: how many augmented views of each image are kept, besides the plain one."""
    parts: Annotated[tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...], OneOrSeveral] = ()
    """Of the backbone, train just the modules of these names."""
    frozen_norms: bool = False
    """Batch norms keep the statistics that they came with."""

    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    lr: PositiveFloat = 2e-3
    head_lr: PositiveFloat | None = None
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    nesterov: bool = False
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat | None = None

    schedule: Literal["cosine", "step", "constant"] = "cosine"
    milestones: tuple[Count, ...] = ()
    decay: PositiveFloat = 0.1
    warmup: NonNegativeInt = 0

    precision: Literal["auto", "float32", "bf16"] = "auto"
    validation: Validation = Validation()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.schedule == "step") != bool(self.milestones):
            raise ValueError("`schedule: step` and `milestones` go together. Give both or neither")
        if self.nesterov and (self.optimizer != "sgd" or not self.momentum):
            raise ValueError("`nesterov` needs `optimizer: sgd` and some momentum")
        if self.views and not self.frozen:
            raise ValueError("`views` is for a frozen backbone. Add `frozen: true`, or remove it")
        if self.frozen and self.parts:
            raise ValueError("`frozen` trains none of the backbone, and `parts` some of it. Keep one")
        if self.frozen and self.frozen_norms:
            raise ValueError("a frozen backbone keeps its batch norms as they are anyway. Remove `frozen_norms`")
        if self.frozen and self.augment and not self.views:
            raise ValueError("a frozen backbone is augmented through cached views. Add `views: 2`, or remove `augment`")
        return self
