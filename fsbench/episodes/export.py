"""Writing episodes as a CSV file, with a line for each image of each episode."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsbench.episodes.episodic import Episodic
from fsbench.episodes.lines import FORMAT
from fsbench.episodes.sampler import Draw, Integers, Purpose, shuffled, stream
from fsbench.files import staged

if TYPE_CHECKING:
    from fsbench.data.pool import Pool


def export_episodes(setting: Episodic, pool: Pool, path: Path, as_text: Callable[[str], str]) -> None:
    """Write the episodes that `setting` draws from `pool`, with the queries shuffled. `as_text` escapes a name."""
    columns = _columns(pool, as_text)
    endings = np.array([_line(cells) for cells in zip(*columns.values(), strict=True)], dtype=object)
    with staged(path) as draft, draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.write(_line(["format", "episode", "role", *columns]))
        for number, support, queries in _in_order(setting.draws(pool.layout.sizes), setting.seed):
            for role, images in ("support", support), ("query", queries):
                start = f"{FORMAT},{number},{role},"
                file.write(start + start.join(endings[images]))


def _columns(pool: Pool, as_text: Callable[[str], str]) -> dict[str, list[str]]:
    """The columns that name the pool's images. Row numbers serve for features, and where names aren't enough."""
    classes = list(map(as_text, pool.layout.classes))
    columns = {"class": [classes[label] for label in pool.labels]}
    if pool.names:
        columns["image"] = [as_text(pool.names[item]) for item in pool.order]
    if pool.holds_features or not pool.names or len(set(zip(*columns.values(), strict=True))) < len(pool):
        columns["row"] = list(map(str, pool.order.tolist()))
    return columns


def _in_order(draws: Iterable[Draw], seed: int) -> Iterator[tuple[int, Integers, Integers]]:
    waiting: dict[int, tuple[Integers, Integers]] = {}
    number = 0
    for draw in draws:
        waiting.update(zip(draw.numbers.tolist(), zip(draw.support, _listed(draw, seed), strict=True), strict=True))
        while number in waiting:
            yield number, *waiting.pop(number)
            number += 1


def _listed(draw: Draw, seed: int) -> Integers:
    """The queries with their classes as shuffled, and each class's images in the order of before the shuffle.

    Reading sorts them by class and shuffles them, which then gives the very episodes that were written.
    """
    labels = draw.query_labels
    before = shuffled(stream(seed, draw.numbers, Purpose.QUERY_ORDER), labels.shape[1])
    by_class = np.take_along_axis(draw.queries, np.argsort(labels * labels.shape[1] + before, axis=1), axis=1)
    listed = np.empty_like(by_class)
    np.put_along_axis(listed, np.argsort(labels, axis=1, kind="stable"), by_class, axis=1)
    return listed


def _line(cells: Sequence[str]) -> str:
    # Readers drop a space after a comma, unless it is in quotes.
    is_padded = any(cell.startswith(" ") for cell in cells)
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL if is_padded else csv.QUOTE_MINIMAL).writerow(cells)
    return text.getvalue().removesuffix("\r\n") + "\n"
