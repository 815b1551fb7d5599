"""Which plots a board has."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from statistics import fmean

from fsbench.boards.charts import Curve, Point, curve_chart, interval_chart
from fsbench.boards.markdown import folded, link
from fsbench.boards.model import Board, Row, Table, percent
from fsbench.boards.svg import COLOURS
from fsbench.boards.text import assignments, capitalised, markdown, parameter_name
from fsbench.records.listing import ListedEntry
from fsbench.records.record import TrainingRun

# Each entry of a grid, with its rows by setting.
GridLines = list[tuple[ListedEntry, dict[str, Row]]]


def ablations(board: Board) -> Iterator[tuple[str, tuple[str, ...], GridLines]]:
    """The label, the varied parameters and the lines of each grid that has results for several points."""
    rows: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in board.headline_rows:
        rows[row.entry.label].setdefault(row.setting, row)
    grids: dict[tuple[str, tuple[str, ...]], GridLines] = defaultdict(list)
    for entry in board.listing.entries:
        if entry.point and rows[entry.label]:
            grids[entry.family, tuple(entry.point)].append((entry, rows[entry.label]))
    return ((family, keys, lines) for (family, keys), lines in grids.items() if len(lines) > 1)


class Plots:
    """Each method draws plots into `files`, and returns the markdown that shows them, which may be empty."""

    def __init__(self, board: Board) -> None:
        self.board, self.files = board, dict[str, str]()
        self._metric = capitalised(board.metrics[0])

    def intervals(self, table: Table) -> str:
        if not table.rows:
            return ""
        groups = {group.title * self.board.shows_groups: rows for group, rows in table.groups.items()}
        title = f"{self._metric} (%), {table.setting}"
        return self._add(table.setting, title, interval_chart(title, groups))

    def shots(self) -> str:
        """A plot for each set of settings that differ only in their shots."""
        by_rest: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
        for row in self.board.headline_rows:
            if isinstance(shots := row.records[0].protocol.parameters.get("shots"), int):
                rest = " ".join(word for word in row.setting.split() if word != f"{shots}-shot")
                name = row.entry.label + f" ({row.group.test})" * bool(row.group.test)
                by_rest[rest][name].append(Point(shots, row.mean, row.ci_total))
        images = []
        for rest, entries in by_rest.items():
            if len(ticks := {point.x: str(point.x) for points in entries.values() for point in points}) > 1:
                curves = [Curve(name, sorted(points, key=lambda point: point.x)) for name, points in entries.items()]
                curves.sort(key=lambda curve: -round(fmean(point.y for point in curve.points), 6))
                title = f"{self._metric} (%) against shots" + f", {rest}" * bool(rest)
                images.append(self._curves(f"shots {rest}", title, "Shots", curves, ticks))
        return "\n\n".join(images)

    def ablation(self, family: str, keys: Sequence[str], lines: GridLines) -> str:
        """Curves over the numeric parameter with the most values, which are spaced evenly."""
        values = {key: [entry.point[key] for entry, _ in lines] for key in keys}
        numeric = {key: sorted(set(v)) for key, v in values.items() if all(type(x) in (int, float) for x in v)}
        swept = max(numeric, key=lambda key: len(numeric[key]), default=None)
        if swept is None or len(numeric[swept]) < 2:
            return ""
        points, positions = defaultdict(list), {value: position for position, value in enumerate(numeric[swept])}
        for entry, rows in sorted(lines, key=lambda line: line[0].point[swept]):
            others = assignments({key: value for key, value in entry.point.items() if key != swept})
            for setting, row in rows.items():
                point = Point(positions[entry.point[swept]], row.mean, row.ci_total)
                points[setting + f", {others}" * bool(others)].append(point)
        parameter, curves = parameter_name(swept), [Curve(name, own) for name, own in points.items()]
        ticks = {float(position): f"{value:g}" for value, position in positions.items()}
        title = f"{self._metric} (%) of {family} against {parameter}"
        return self._curves(f"ablation {family} {parameter}", title, parameter, curves, ticks)

    def training(self) -> list[str]:
        """A curve for each seed of each training, named after the first entry that uses it."""
        seen: dict[str, tuple[str, TrainingRun]] = {}
        for row in self.board.rows_by_entry:
            for record in row.records:
                for stage, run in enumerate(record.training, 1):
                    name = row.entry.label + f", stage {stage}" * (len(record.training) > 1)
                    seen.setdefault(run.model_dump_json(exclude={"seconds"}), (name, run))
        losses = [Curve(name, [Point(*point) for point in run.losses]) for name, run in seen.values()]
        accuracies = [Curve(name, [Point(x, percent(y)) for x, y in run.accuracies]) for name, run in seen.values()]
        plots = [("training loss", "Training loss", losses), ("validation", "Validation accuracy (%)", accuracies)]
        images = (self._curves(name, title, "Step", [c for c in curves if c.points]) for name, title, curves in plots)
        return list(filter(None, images))

    def _curves(
        self, name: str, title: str, x_title: str, curves: Sequence[Curve], ticks: dict[float, str] | None = None
    ) -> str:
        """As many plots as it takes to give each name a colour of its own."""
        names, images = list(dict.fromkeys(curve.name for curve in curves)), []
        for start in range(0, len(names), COLOURS):
            part = [curve for curve in curves if curve.name in names[start : start + COLOURS]]
            images.append(self._add(name, title, curve_chart(title, x_title, part, ticks)))
        if len(images) > 1:
            images[1:] = [folded("The other curves", images[1:])]
        return "\n\n".join(images)

    def _add(self, name: str, title: str, svg: str) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60] or "plot"
        stem = f"plots/{self.board.listing.benchmark}/{slug}"
        paths = (f"{stem}{f'-{number}' * (number > 1)}.svg" for number in count(1))
        path = next(path for path in paths if path not in self.files)
        self.files[path] = svg
        return "!" + link(markdown(title), path)
