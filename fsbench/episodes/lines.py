"""Reading the lines of an episode file, as fsbench, other code or a spreadsheet wrote it."""

from __future__ import annotations

import csv
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import numpy as np

from fsbench.episodes.naming import loosely, whole_number
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError

FORMAT = 1
MAX_BYTES = 2 * 2**30
MAX_LINES_ABOVE_HEADER = 20
COLUMNS = ("format", "episode", "role", "class", "image", "row")
ROLES = {"support": 0, "query": 1, "queries": 1}


@dataclass(frozen=True)
class Lines:
    """What each line says. Episodes are numbered in the order of their names, or as they come if those are texts."""

    numbers: Integers  # in the file
    episodes: Integers
    is_query: Integers
    images: Integers
    episode_names: list[str]


def read_lines(path: Path, find: Callable[[str, str, str], int]) -> Lines:
    """`find` gives an image's number from its class, image and row cells."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FsbenchError(f"{path} is over {MAX_BYTES // 2**30} GB, the limit. Split it, or list fewer episodes.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _read(file, path, find)
    except UnicodeDecodeError:
        raise FsbenchError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except OSError as error:
        raise FsbenchError(f"can't read {path}: {error.strerror}. Paths are relative to the suite file.") from None


def _read(file: TextIO, path: Path, find: Callable[[str, str, str], int]) -> Lines:
    header_line, delimiter, header = _header(file, path)
    # A column that is absent reads the empty cell that is put at the end of each line.
    places = [header.index(name) if name in header else -1 for name in COLUMNS]
    of_episode, of_image, width = itemgetter(*places[:3]), itemgetter(*places[3:]), len(header)
    names: dict[str, int] = {}

    @cache
    def part_of(version: str, episode: str, role: str) -> int:
        _check_format(version)
        if not episode.strip():
            raise FsbenchError("`episode` is empty. Fill it in on every line.")
        if (is_query := ROLES.get(role.strip().lower())) is None:
            raise FsbenchError(f"the role is '{role}'. Write support or query.")
        return 2 * names.setdefault(loosely(episode), len(names)) + is_query

    reader, image_of = csv.reader(file, delimiter=delimiter, skipinitialspace=True), cache(find)
    numbers, parts, images = array("i"), array("i"), array("i")
    try:
        for cells in reader:
            if len(cells) != width:
                cells = _fitted(cells, width)
            cells.append("")
            try:
                part, image = part_of(*of_episode(cells)), image_of(*of_image(cells))
            except FsbenchError:
                if "".join(cells).strip():
                    raise
                continue
            numbers.append(reader.line_num)
            parts.append(part)
            images.append(image)
    except (FsbenchError, csv.Error) as error:
        remedy = ". Look for a quote that isn't closed." * isinstance(error, csv.Error)
        raise FsbenchError(f"{path}:{header_line + reader.line_num}: {error}{remedy}") from None
    if not names:
        raise FsbenchError(f"{path} lists no episode. Add a line for each image of each episode.")

    in_order = list(names) if None in map(whole_number, names) else sorted(names, key=int)
    episodes, is_query = np.divmod(parts, 2)
    ranks = np.argsort([names[name] for name in in_order])
    return Lines(np.asarray(numbers) + header_line, ranks[episodes], is_query, np.asarray(images), in_order)


def _header(file: TextIO, path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and column names. Titles and comments may stand above it."""
    for number, delimiter, header in _candidates(file):
        if {"episode", "role", "class"} <= set(header) and {"image", "row"} & set(header):
            for name in (name for name in COLUMNS if header.count(name) > 1):
                raise FsbenchError(f"{path}:{number}: there are two `{name}` columns. Keep one.")
            return number, delimiter, header
    raise FsbenchError(
        f"{path} has no header line with the columns `episode`, `role`, `class`, and `image` or `row`. Add one."
    )


def _candidates(file: TextIO) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(islice(iter(lambda: file.readline(2**16), ""), MAX_LINES_ABOVE_HEADER + 1), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            yield number, delimiter, [cell.strip().lower() for cell in cells]


def _fitted(cells: list[str], width: int) -> list[str]:
    if "".join(cells[width:]).strip():
        raise FsbenchError(f"the line has {len(cells)} cells, and the header {width}. Put quotes around the names.")
    return (cells + [""] * width)[:width]


def _check_format(cell: str) -> None:
    if (version := loosely(cell)) not in ("", str(FORMAT)):
        remedy = "Upgrade fsbench." if version.isdecimal() and version != "0" else "Correct or remove that column."
        raise FsbenchError(f"the format is '{version}', and this release reads {FORMAT}. {remedy}")
