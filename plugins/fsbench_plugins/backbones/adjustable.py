"""The parameters by which a suite changes what a backbone is shown."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from fsbench import Backbone, FsbenchError, Preprocessing

Side = Annotated[int, Field(ge=16, le=2048)]
Spread = Annotated[float, Field(gt=0, le=1)]
Level = Annotated[float, Field(ge=0, le=1)]


class AdjustableBackbone(Backbone):
    """A backbone whose preprocessing can be set to what a checkpoint was trained with."""

    size: Side | None = None
    """The side of the image."""
    resize: Side | None = None
    """What the shorter side is scaled to, before the centre is cropped to `size`."""
    channels: Literal[1, 3] | None = None
    """1 for grey or 3 for RGB."""
    mean: tuple[Level, ...] | Level | None = None
    """Subtracted from values in [0, 1]: one number, or one for each channel."""
    std: tuple[Spread, ...] | Spread | None = None
    """What the values are then divided by."""

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        return self.adjusted(replace(usual, size=self.size, resize=None) if self.size else usual)

    def adjusted(self, base: Preprocessing) -> Preprocessing:
        """`base`, which is at the right size already, with the other parameters that were set."""
        given = {"resize": self.resize, "channels": self.channels, "mean": self.mean, "std": self.std}
        changes: dict[str, Any] = {k: (v,) if isinstance(v, float) else v for k, v in given.items() if v is not None}
        wanted = replace(base, **changes)
        if self.resize and self.resize < wanted.size:
            raise FsbenchError(f"`resize` is {self.resize}, less than the crop of {wanted.size} px. Lower `size` too.")
        if not {len(wanted.mean), len(wanted.std)} <= {1, wanted.channels}:
            raise FsbenchError(f"`mean` and `std` don't suit {wanted.channels} channels. Give one value, or one each.")
        return wanted
