"""The two kinds of chart on a board: intervals side by side, and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fsbench.boards.model import Row
from fsbench.boards.svg import COLOURS, MARGIN, WIDTH, Axis, Canvas, text_width
from fsbench.boards.text import figure, one_line

LINE = 22
TOP = 44


class Point(NamedTuple):
    x: float
    y: float
    half_width: float | None = None


@dataclass(frozen=True)
class Curve:
    name: str
    """Curves of one name share a colour."""
    points: Sequence[Point]


def interval_chart(title: str, groups: Mapping[str, Sequence[Row]]) -> str:
    """A line for each row, under its group's title if that isn't empty."""
    rows = [row for members in groups.values() for row in members]
    bottom = TOP + LINE * (len(rows) + sum(map(bool, groups)))
    canvas = Canvas(title, bottom + 56)
    room = min(300, max(text_width(one_line(row.marked_label)) for row in rows))
    ends = [row.mean + side * max(row.ci_total or 0, row.ci_usual or 0) for row in rows for side in (-1, 1)]
    axis = Axis.around(ends, MARGIN + room + 24, WIDTH - MARGIN - 56)

    y = TOP + LINE / 2
    for heading, members in groups.items():
        if heading:
            canvas.text(MARGIN, y, heading, "faint bold", room=WIDTH - 2 * MARGIN)
            y += LINE
        for value, _ in axis.ticks():
            canvas.line([(axis.at(value), y - LINE / 2), (axis.at(value), y + LINE * (len(members) - 0.5))], "rule")
        for row in members:
            canvas.text(MARGIN, y, row.marked_label, room=room)
            _interval(canvas, axis, y, row)
            y += LINE
    for value, label in axis.ticks():
        canvas.text(axis.at(value), bottom + 12, label, "faint", "middle")
    key = "Thin line: total 95% interval. Thick bar: usual interval. Blue: rank 1 in its group."
    canvas.text(MARGIN, bottom + 38, key, "faint")
    return canvas.svg()


def curve_chart(title: str, x_title: str, curves: Sequence[Curve], ticks: Mapping[float, str] | None = None) -> str:
    """With `ticks`, the x axis shows just those, and points get dots."""
    names = list(dict.fromkeys(curve.name for curve in curves))
    bottom = TOP + 220
    canvas = Canvas(title, bottom + 50)
    room = min(250, max(text_width(one_line(name)) for name in names))
    legend = WIDTH - MARGIN - room - 24
    points = [point for curve in curves for point in curve.points]
    across = Axis.around([point.x for point in points], MARGIN + 44, legend - 20)
    up = Axis.around([p.y + side * (p.half_width or 0) for p in points for side in (-1, 1)], bottom, TOP)

    for value, label in up.ticks():
        canvas.line([(across.start, up.at(value)), (across.end, up.at(value))], "rule")
        canvas.text(across.start - 8, up.at(value), label, "faint", "end")
    free_from = 0.0
    for value, label in sorted(ticks.items()) if ticks else across.ticks():
        if across.at(value) - text_width(label) / 2 >= free_from:
            canvas.text(across.at(value), bottom + 14, label, "faint", "middle")
            free_from = across.at(value) + text_width(label) / 2 + 6
    canvas.text((across.start + across.end) / 2, bottom + 34, x_title, "faint", "middle")

    styles = {name: f"c{number % COLOURS}" for number, name in enumerate(names)}
    for curve in reversed(curves):
        style = styles[curve.name]
        canvas.line([(across.at(x), up.at(y)) for x, y, _ in curve.points], style, 1.8)
        for x, y, half_width in curve.points:
            if half_width:
                canvas.line([(across.at(x), up.at(y + side * half_width)) for side in (-1, 1)], style, 1.5, 0.7)
            if ticks or len(curve.points) == 1:
                canvas.dot(across.at(x), up.at(y), style)
    for number, (name, style) in enumerate(styles.items()):
        y = TOP + LINE * (number + 0.5)
        canvas.line([(legend, y), (legend + 16, y)], style, 3)
        canvas.text(legend + 24, y, name, room=room)
    return canvas.svg()


def _interval(canvas: Canvas, axis: Axis, y: float, row: Row) -> None:
    style = "c0" if row.rank == 1 else "faint"
    for half_width, width, opacity in (row.ci_usual, 10, 0.4), (row.ci_total, 1.5, 1):
        if half_width:
            canvas.line([(axis.at(row.mean + side * half_width), y) for side in (-1, 1)], style, width, opacity)
    canvas.dot(axis.at(row.mean), y, style, 3)
    canvas.text(WIDTH - MARGIN, y, figure(row.mean), "ink bold" if row.rank == 1 else "ink", "end")
