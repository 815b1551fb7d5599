"""One episode, as each of several entries sees it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fsbench.boards.text import one_line
from fsbench.episodes.episodic import Episodic
from fsbench.episodes.sampler import Draw
from fsbench.episodes.scoring import predict
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded, true_float32
from fsbench.jobs.evaluate import Evaluate
from fsbench.pictures.canvas import MOST_NAMED, colours, panels
from fsbench.pictures.projection import tsne


def draw_episode(jobs: Mapping[str, Evaluate], number: int, to: Path) -> None:
    """A t-SNE of the episode's features for each entry, with its wrong answers crossed."""
    first = next(iter(jobs.values()))
    protocol, layout = first.setting.fresh(), first.subject.features.pool.layout
    if not isinstance(protocol, Episodic):
        raise FsbenchError(f"the protocol '{first.setting.used.name}' has no episodes to draw.")
    episode = _episode(protocol, layout.sizes, number)
    with panels(to, len(jobs), size=(3.6, 4)) as all_axes:
        for axes, (label, job) in zip(all_axes, jobs.items(), strict=True):
            _panel(axes, label, job, episode, protocol.seed)
        names = [one_line(layout.classes[label]) for label in episode.classes[0]]
        keys = [_key(name, "o", colour) for name, colour in zip(names, colours(len(names)), strict=True)]
        keys = [*keys * (len(keys) <= MOST_NAMED), _key("support", "*", "grey"), _key("wrong answer", "x", "black")]
        figure = all_axes[0].figure
        figure.legend(handles=keys, loc="outside lower center", ncols=2 * min(len(jobs), 4))
        figure.suptitle(f"{protocol.title()}, episode {number}")


def _key(name: str, marker: str, colour: Any) -> Line2D:
    # The space keeps a name that starts with an underscore in the legend.
    return Line2D([], [], label=f" {name}", marker=marker, color=colour, linestyle="")


def _episode(protocol: Episodic, sizes: tuple[int, ...], number: int) -> Draw:
    if not 0 <= number < protocol.count:
        raise FsbenchError(f"there is no episode {number}. Choose from 0 to {protocol.count - 1}.")
    draw = next(draw for draw in protocol.draws(sizes) if number in draw.numbers)
    return replace(draw, **{field: rows[draw.numbers == number] for field, rows in vars(draw).items()})


def _panel(axes: Axes, label: str, job: Evaluate, episode: Draw, seed: int) -> None:
    device = job.workspace.device
    with seeded(0, device), true_float32():
        method, features = job.subject.prepare(job.subject.features.load(device))
        is_wrong = predict(method, features, episode, seed)[0].argmax(1).cpu().numpy() != episode.query_labels[0]
    points = tsne(features[np.concatenate([episode.support[0], episode.queries[0]])])
    support, queries = np.split(points, [episode.support.shape[1]])
    palette = np.array(colours(episode.classes.shape[1]))
    axes.scatter(queries[:, 0], queries[:, 1], 26, palette[episode.query_labels[0]], alpha=0.7, linewidths=0)
    axes.scatter(queries[is_wrong, 0], queries[is_wrong, 1], 12, "black", marker="x", linewidths=0.6)
    axes.scatter(support[:, 0], support[:, 1], 130, palette[episode.support_labels[0]], marker="*", edgecolors="black")
    axes.set(title=f"{one_line(label)}\n{(~is_wrong).sum()} of {len(is_wrong)} right", xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="lightgrey")
