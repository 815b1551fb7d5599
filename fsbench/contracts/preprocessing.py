"""How an image becomes a network's input."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Scale the image to `resize`, crop the centre to `size`, bring values to [0, 1], then standardise."""

    size: int = 84
    resize: int | None = None
    """Defaults to `size`."""
    side: Literal["shorter", "longer", "both"] = "shorter"
    """Which side is scaled to `resize`. "longer" pads with the mean colour, and "both" squashes the image."""
    interpolation: Literal["nearest", "box", "bilinear", "bicubic", "lanczos"] = "bilinear"
    channels: Literal[1, 3] = 3
    mean: tuple[float, ...] = (0.5,)
    """One value, or one for each channel."""
    std: tuple[float, ...] = (0.25,)

    @property
    def padding(self) -> tuple[int, ...]:
        """The colour around an image that doesn't fill the crop."""
        colour = [round(255 * value) for value in self.mean] if self.side == "longer" else [0]
        return tuple(colour * self.channels)[: self.channels]
