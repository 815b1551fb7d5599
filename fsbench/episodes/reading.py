"""From an episode file to a table of episodes, checked against the dataset."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsbench.episodes.episodic import MAX_IMAGES_PER_EPISODE
from fsbench.episodes.lines import Lines, read_lines
from fsbench.episodes.naming import Finder
from fsbench.episodes.table import EpisodeTable
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from fsbench.data.pool import Pool


def read_episodes(path: Path, pool: Pool) -> EpisodeTable:
    """The lines may come in any order. An episode's labels follow the order in which its support names the classes."""
    lines = read_lines(path, Finder(pool).find)
    _check_repeats(lines, len(pool), path)

    def fault(line: int, text: str) -> FsbenchError:
        return FsbenchError(f"{path}:{lines.numbers[line]}: episode {lines.episode_names[lines.episodes[line]]} {text}")

    # A cell is one class of one episode.
    order = np.argsort(2 * lines.episodes + lines.is_query, kind="stable")
    episodes, images, is_query = lines.episodes[order], lines.images[order], lines.is_query[order] == 1
    classes = pool.labels[images]
    _, firsts, cells = np.unique(episodes * len(pool.layout.classes) + classes, return_index=True, return_inverse=True)
    cells, firsts = firsts.argsort().argsort()[cells], np.sort(firsts)
    for first in firsts[is_query[firsts]]:
        name = pool.layout.classes[classes[first]]
        raise fault(order[first], f"has a query of class '{name}', and no support of it. Add a support image.")

    ways = np.bincount(episodes[firsts])
    for is_faulty, text in (
        (ways < 2, "has one class. Give it two or more."),
        (np.bincount(episodes, is_query) == 0, "has no query. Give it one or more."),
        (np.bincount(episodes) > MAX_IMAGES_PER_EPISODE, f"is over {MAX_IMAGES_PER_EPISODE:,} images. List fewer."),
    ):
        for episode in np.flatnonzero(is_faulty):
            raise fault(order[np.searchsorted(episodes, episode)], text)

    shots, queries = (np.bincount(cells[part], minlength=len(firsts)) for part in (~is_query, is_query))
    support, query = (images[part][np.argsort(cells[part], kind="stable")] for part in (~is_query, is_query))
    return EpisodeTable(ways, classes[firsts], shots, queries, support.astype(np.int64), query.astype(np.int64))


def _check_repeats(lines: Lines, image_count: int, path: Path) -> None:
    uses = lines.episodes * image_count + lines.images
    order = np.argsort(uses, kind="stable")
    for place in np.flatnonzero(np.diff(uses[order]) == 0):
        first, second = order[place : place + 2]
        how = "twice" if lines.is_query[first] == lines.is_query[second] else "in both its support and its queries"
        raise FsbenchError(
            f"{path}:{lines.numbers[second]}: episode {lines.episode_names[lines.episodes[first]]} has this image "
            f"{how}; see line {lines.numbers[first]}. Remove one of the two."
        )
