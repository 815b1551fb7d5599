"""How an image becomes a network's input."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Scale the shorter side to `resize`, crop the centre to `size`, bring values to [0, 1], then standardise."""

    size: int = 84
    resize: int | None = None
    """Defaults to `size`."""
    interpolation: Literal["nearest", "box", "bilinear", "bicubic", "lanczos"] = "bilinear"
    channels: Literal[1, 3] = 3
    mean: tuple[float, ...] = (0.5,)
    """One value, or one for each channel."""
    std: tuple[float, ...] = (0.25,)
