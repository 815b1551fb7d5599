"""Just enough SVG for a board's plots.

A plotting library's output changes with its version and the machine's fonts, and has one theme. These files are the
same bytes everywhere, and follow the reader's light or dark theme.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from xml.etree import ElementTree

from fsbench.boards.text import STAMP, one_line

WIDTH, MARGIN = 760, 16
THEMES = (
    {"paper": "#fff", "ink": "#1f2328", "faint": "#59636e", "rule": "#e1e6eb"},
    {"paper": "#0d1117", "ink": "#f0f6fc", "faint": "#9198a1", "rule": "#2a313c"},
)
PALETTES = (
    ("#0969da", "#d4620a", "#1a7f37", "#bf3989", "#8250df", "#9a6700", "#1b7c83", "#6e7781"),
    ("#4493f8", "#f0883e", "#3fb950", "#f778ba", "#ab7df8", "#d29922", "#39c5cf", "#9198a1"),
)
COLOURS = len(PALETTES[0])


def _theme(theme: dict[str, str], palette: Sequence[str]) -> str:
    colours = theme | {f"c{number}": colour for number, colour in enumerate(palette)}
    return "".join(f".{name}{{color:{colour}}}" for name, colour in colours.items())


STYLE = (
    "text{font:13px -apple-system,'Segoe UI',Helvetica,Arial,sans-serif;fill:currentColor}.bold{font-weight:600}"
    "rect,circle{fill:currentColor}path{fill:none;stroke:currentColor;stroke-linejoin:round}"
    f"{_theme(THEMES[0], PALETTES[0])}@media (prefers-color-scheme:dark){{{_theme(THEMES[1], PALETTES[1])}}}"
)


class Canvas:
    """Styles are a colour of the theme or of the palette (`c0`, `c1`, ...), and perhaps `bold`."""

    def __init__(self, title: str, height: float) -> None:
        size = {"width": str(WIDTH), "height": f"{height:.0f}", "viewBox": f"0 0 {WIDTH} {height:.0f}"}
        self._root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **size})
        self._add("desc").text = STAMP
        self._add("style").text = STYLE
        self._add("rect", "paper", width="100%", height="100%")
        self.text(MARGIN, MARGIN + 4, title, "ink bold", room=WIDTH - 2 * MARGIN)

    def text(
        self, x: float, y: float, text: str, style: str = "ink", anchor: str = "start", room: float = WIDTH
    ) -> None:
        """Centred on `y`, and shortened to fit its `room`."""
        self._add("text", style, x=x, y=y + 4.5, text_anchor=anchor).text = _shortened(one_line(text), room)

    def line(self, points: Iterable[tuple[float, float]], style: str, width: float = 1, opacity: float = 1) -> None:
        path = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
        self._add("path", style, d=path, stroke_width=width, opacity=opacity)

    def dot(self, x: float, y: float, style: str, radius: float = 3.5) -> None:
        self._add("circle", style, cx=x, cy=y, r=radius)

    def svg(self) -> str:
        ElementTree.indent(self._root, space="")
        return ElementTree.tostring(self._root, encoding="unicode") + "\n"

    def _add(self, tag: str, style: str = "", **attributes: str | float) -> ElementTree.Element:
        values = {
            name.replace("_", "-"): v if isinstance(v, str) else f"{round(v, 1):g}" for name, v in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, ({"class": style} if style else {}) | values)


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, laid out from one pixel to another."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float) -> Self:
        padding = (max(values) - min(values)) * 0.04 or 1
        return cls(min(values) - padding, max(values) + padding, start, end)

    def at(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """Up to seven round values, with their labels."""
        least = (self.high - self.low) / 7
        power = 10.0 ** int(f"{least:e}".partition("e")[2])
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        values = (step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return [(value, f"{value:,.8g}".replace("-", "−")) for value in values]


def text_width(text: str) -> float:
    """A generous guess in pixels, since the reader's font is unknown."""
    return sum(13 if unicodedata.east_asian_width(c) in "WF" else 9.3 if c.isupper() else 6.7 for c in text)


def _shortened(text: str, room: float) -> str:
    """Without its middle, since labels of one grid differ at the end."""
    if (width := text_width(text)) <= room:
        return text
    kept = max(1, int(len(text) * room / width / 2) - 1)
    return f"{text[:kept]}…{text[-kept:]}"
