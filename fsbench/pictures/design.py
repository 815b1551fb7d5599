"""What a design has made of a pool, and what the pool looks like to its reference features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.boards.text import one_line
from fsbench.contracts.operator import TrainingSet
from fsbench.data.contact_sheet import CLASSES, Column, sheet_of, spread
from fsbench.data.selection import Selection
from fsbench.errors import FsbenchError, suggestion
from fsbench.jobs.design import Design
from fsbench.jobs.embed import Embed
from fsbench.jobs.evaluate import Evaluate
from fsbench.jobs.train import history_of
from fsbench.pictures.canvas import DPI, colours, panels
from fsbench.pictures.labels import Named, name_points

MOST_LINES, MOST_NAMED, EXTREMES = 16, 24, 6


@dataclass(frozen=True)
class Designed:
    """An entry's latest design. Drawing it never trains the entry's own backbone."""

    label: str
    design: Design
    job: Evaluate

    @classmethod
    def of(cls, label: str, job: Evaluate) -> Self:
        designs = [training.data.design for training in history_of(job.subject.network) if training.data.design]
        if not designs:
            raise FsbenchError(f"'{label}' has no `design` under `train`. Choose an entry that has.")
        return cls(label, designs[-1], job)

    def pool_by_features(self, with_test: bool) -> TrainingSet:
        """The whole pool, by the features of the first step that looks at any."""
        step = next((step for step in self.design.steps if step.features), None)
        if step is None or (own := step.features) is None:
            raise FsbenchError(f"the design of '{self.label}' looks at no features. Choose an entry whose design does.")
        test = None
        if with_test:
            pool = self.job.subject.features.pool
            test = step.test or Embed(own.workspace, "the test classes", pool, own.network, own.method, own.precision)
        return self.design.shown(Selection.whole(self.design.source.layout), 0, own, test)


def draw_closeness(entries: Sequence[Designed], to: Path) -> None:
    """A point for each class of the pool, coloured if the entry's design keeps it."""
    pools = [entry.pool_by_features(with_test=True) for entry in entries]
    with panels(to, len(entries), columns=2, size=(5.5, 4.4)) as all_axes:
        kept = list(map(_scatter, all_axes, entries, pools))
        cast(Figure, all_axes[0].figure).draw_without_rendering()
        for axes, points in zip(all_axes, kept, strict=True):
            if len(points) <= MOST_NAMED:
                name_points(axes, points)


def _scatter(axes: Axes, entry: Designed, pool: TrainingSet) -> list[Named]:
    """Draw one panel, and give the classes that are kept."""
    closeness, diversity = 1 - pool.test_distances.min(1), pool.diversity
    kept, size = np.unique(entry.design.pool.selection.origins), 30 if len(diversity) < 500 else 6
    axes.scatter(closeness, diversity, size, "lightgrey", linewidths=0)
    axes.scatter(closeness[kept], diversity[kept], size, color=colours(1)[0], linewidths=0)
    title = f"{one_line(entry.label)}\nkeeps {len(kept):,} of {len(diversity):,} classes"
    if np.ptp(closeness) and np.ptp(diversity):
        title += f"; r = {np.corrcoef(closeness, diversity)[0, 1]:.2f} over all"
    axes.set(title=title, xlabel="Closeness: the cosine to the nearest test class", ylabel="Diversity")
    return [(one_line(pool.layout.classes[label]), (closeness[label], diversity[label])) for label in kept]


def draw_designed_classes(entries: Sequence[Designed], names: Sequence[str], to: Path) -> None:
    """A column for each entry, with the classes that hold images of the pool's classes with these `names`."""
    _save({one_line(entry.label): _descendants(entry, names) for entry in entries}, entries[0], to)


def _descendants(entry: Designed, names: Sequence[str]) -> Column:
    pool, source = entry.design.pool, entry.design.source.layout.classes
    origins = pool.selection.origins
    kept = {source[origin]: origin for origin in np.unique(origins)}
    for name in (name for name in names if name not in kept):
        raise FsbenchError(f"'{entry.label}' keeps no class '{name}'. {suggestion(name, kept)}")
    # All of a class's parts are shown, so fewer classes fit the more there are.
    count = max(1, CLASSES * min(len(kept), len(pool.layout.sizes)) // len(pool.layout.sizes))
    shown = [kept[name] for name in names] or np.unique(origins)[spread(len(kept), count)]
    labels = np.unique(pool.labels[np.isin(origins, shown)])[: None if names else MOST_LINES]
    return Column(pool, dict.fromkeys(labels.tolist(), ""))


def draw_diverse_classes(entry: Designed, to: Path) -> None:
    """The pool's least and most diverse classes, side by side."""
    diversity, pool = entry.pool_by_features(with_test=False).diversity, entry.design.source
    order, count = np.argsort(diversity, kind="stable").tolist(), max(1, min(EXTREMES, len(diversity) // 2))

    def column(labels: list[int]) -> Column:
        return Column(pool, {label: f", diversity {diversity[label]:.3f}" for label in labels[:count]})

    _save({"Least diverse": column(order), "Most diverse": column(order[::-1])}, entry, to)


def _save(columns: Mapping[str, Column], entry: Designed, to: Path) -> None:
    if any(column.pool.holds_features for column in columns.values()):
        raise FsbenchError("the pool holds float arrays, and a contact sheet needs images.")
    assert entry.job.subject.network
    sheet = sheet_of(columns, entry.job.subject.network.built.preprocessing)
    with panels(to, 1, size=(sheet.width / DPI, sheet.height / DPI)) as (axes,):
        axes.set_axis_off()
        axes.imshow(sheet, interpolation="none")
