"""The test set as a retrieval entry sees it: as a whole, and from single queries."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from fsbench.boards.text import one_line
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_row
from fsbench.data.pool import Pool
from fsbench.episodes.kernels import fastest_products
from fsbench.episodes.sampler import Integers, Purpose, shuffled, stream
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded, true_float32
from fsbench.jobs.evaluate import Evaluate
from fsbench.pictures.canvas import MOST_NAMED, colours, panels
from fsbench.pictures.projection import tsne
from fsbench.retrieval.protocol import Retrieval
from fsbench.retrieval.scoring import Search

THUMBNAIL = Preprocessing(size=128)
RIGHT, WRONG = "#1a9850", "#d73027"


def draw_test_set(jobs: Mapping[str, Evaluate], classes: int, to: Path) -> None:
    """A t-SNE of some of the test classes for each entry. They are the same classes in every panel."""
    pool = next(iter(jobs.values())).subject.features.pool
    chosen = np.sort(_sample(len(pool.layout.classes), classes))
    rows, palette = np.flatnonzero(np.isin(pool.labels, chosen)), colours(len(chosen))
    with panels(to, len(jobs), size=(4.8, 5.4)) as all_axes:
        for axes, (label, job) in zip(all_axes, jobs.items(), strict=True):
            (x, y), labels = tsne(_search(job).vectors[rows]).T, pool.labels[rows]
            keys = [
                axes.scatter(x[labels == number], y[labels == number], s=10, color=colour, linewidths=0)
                for number, colour in zip(chosen, palette, strict=True)
            ]
            axes.set(title=one_line(label), xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="lightgrey")
        figure = all_axes[0].figure
        if len(chosen) <= MOST_NAMED:
            names = [one_line(pool.layout.classes[number]) for number in chosen]
            columns = 2 * min(len(jobs), 4)
            figure.legend(keys, names, loc="outside lower center", ncols=columns, fontsize="small", markerscale=2)
        figure.suptitle(f"{len(chosen):,} of the {len(pool.layout.classes):,} test classes")


def draw_neighbours(jobs: Mapping[str, Evaluate], queries: int, neighbours: int, to: Path) -> None:
    """Random queries, each beside what it retrieves. They are the same queries in every panel."""
    pool = next(iter(jobs.values())).subject.features.pool
    if pool.holds_features:
        raise FsbenchError("the dataset holds features, so there are no images to show. Draw `test-set` instead.")
    rows, depth = _sample(len(pool), queries), min(neighbours, len(pool) - 1)
    with panels(to, len(jobs), columns=2, size=(0.9 * (depth + 1.3), 0.9 * len(rows) + 0.8)) as all_axes:
        for axes, (label, job) in zip(all_axes, jobs.items(), strict=True):
            with fastest_products():
                found = np.concatenate(list(_search(job).neighbours(depth)))[rows]
            _sheet(axes, pool, np.column_stack([rows, found]))
            axes.set_title(one_line(label))
        all_axes[0].figure.supxlabel("Query, then its nearest. Dashed red: another class.", fontsize="small")


def _sheet(axes: Axes, pool: Pool, lines: Integers) -> None:
    """`lines` is (queries, 1 + neighbours) rows of the pool."""
    for (line, place), row in np.ndenumerate(lines):
        left, top = 1.12 * place + 0.3 * (place > 0), 1.12 * line
        axes.imshow(decode_row(pool, int(row), THUMBNAIL), extent=(left, left + 1, top + 1, top))
        if place:
            is_right = pool.labels[row] == pool.labels[lines[line, 0]]
            colour, dashes = (RIGHT, "-") if is_right else (WRONG, "--")
            corners = left + np.array([0, 1, 1, 0]), top + np.array([0, 0, 1, 1])
            axes.fill(*corners, fill=False, linewidth=2.5, edgecolor=colour, linestyle=dashes)
    axes.set(xlim=(-0.1, 1.12 * lines.shape[1] + 0.3), ylim=(1.12 * len(lines), -0.1))
    axes.set_axis_off()


def _search(job: Evaluate) -> Search:
    if not isinstance(job.setting.component, Retrieval):
        raise FsbenchError(f"this picture is of retrieval, and the benchmark's protocol is '{job.setting.used.name}'.")
    source, device = job.subject.features, job.workspace.device
    with seeded(0, device), true_float32(), fastest_products():
        return Search(*job.subject.prepare(source.load(device)), source.pool.layout.sizes)


def _sample(count: int, most: int) -> Integers:
    return shuffled(stream(0, np.array([0]), Purpose.QUERY_ORDER), count)[0][:most]
