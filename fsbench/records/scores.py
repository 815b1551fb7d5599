"""Per-episode scores, packed small."""

import base64
import zlib
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from fsbench.records.stored import Part

# Twelve bits an episode leave a record of 10,000 room for its training curves and tuning trials within 30 KB.
FINE_STEPS = 2**12 - 1


class PackedScores(Part):
    """A code for each episode, deflated and in base 64.

    With up to 256 distinct scores, a code is one byte and indexes `levels`. Otherwise it is two bytes, little-endian,
    and runs evenly from the lowest score to the highest, which `levels` then holds. A score is then off by at most
    1/4,095 of that range, and the mean is exact.
    """

    mean: float
    """It is checked against the codes."""
    count: Annotated[int, Field(ge=1, le=10_000_000)]
    exact: bool
    levels: list[float]
    codes: str

    @classmethod
    def of(cls, scores: NDArray[np.float64]) -> Self:
        levels, indices = np.unique(scores, return_inverse=True)
        exact = len(levels) <= 256
        codes: NDArray[Any] = indices.astype(np.uint8)
        if not exact:
            levels = levels[[0, -1]]
            codes = np.rint((scores - levels[0]) / (levels[1] - levels[0]) * FINE_STEPS).astype("<u2")
        packed = base64.b64encode(zlib.compress(codes.tobytes())).decode()
        return cls(mean=scores.mean(), count=len(scores), exact=exact, levels=levels.tolist(), codes=packed)

    def values(self) -> NDArray[np.float64]:
        values = self._decoded()
        return values if self.exact else values + (self.mean - values.mean())

    def _decoded(self) -> NDArray[np.float64]:
        inflater = zlib.decompressobj()
        raw = inflater.decompress(base64.b64decode(self.codes, validate=True), 2 * self.count + 1)
        if not inflater.eof:
            raise ValueError("the scores are cut short or too long")
        if self.exact:
            return np.array(self.levels)[np.frombuffer(raw, np.uint8)]
        low, high = self.levels
        return low + np.frombuffer(raw, "<u2") / FINE_STEPS * (high - low)

    def _rounding(self) -> float:
        return 0 if self.exact else (self.levels[1] - self.levels[0]) / FINE_STEPS / 2

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        try:
            values = self._decoded()
        except (zlib.error, IndexError) as error:
            raise ValueError(f"the scores can't be unpacked ({error})") from None
        if len(values) != self.count or abs(values.mean() - self.mean) > self._rounding() + 1e-9:
            raise ValueError("the scores don't match their count and mean")
        return self
