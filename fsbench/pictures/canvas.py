"""The figure that a picture is drawn on."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.files import staged

DPI = 120
MOST_NAMED = 20  # classes in a legend
# A dollar sign in a label is text, and not the start of a formula.
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "fsbench"}


@contextmanager
def panels(to: Path, count: int, columns: int = 4, size: tuple[float, float] = (3.6, 3.6)) -> Iterator[list[Axes]]:
    """`count` panels, each of `size` inches. When the block ends, they are saved in the format of `to`'s suffix."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure((size[0] * columns, size[1] * rows), dpi=DPI, layout="constrained")
        yield [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
        with staged(to) as draft:
            figure.savefig(draft, format=to.suffix[1:])


def colours(count: int) -> list[tuple[float, float, float, float]]:
    """A colour for each of `count` classes."""
    if count <= 10:
        return [matplotlib.colormaps["tab10"](number) for number in range(count)]
    return [matplotlib.colormaps["turbo"]((number + 0.5) / count) for number in range(count)]
