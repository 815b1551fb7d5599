"""A picture of a dataset: a column for each split, and in it a row for each of some classes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fsbench.contracts.dataset import Split
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_pool
from fsbench.data.pool import Pool, open_pool

CLASSES, IMAGES_PER_CLASS = 10, 6
TILE, GAP, CAPTION, HEADING, MARGIN = 84, 2, 22, 28, 16  # pixels
COLUMN = IMAGES_PER_CLASS * (TILE + GAP)


def contact_sheet(pools: Mapping[str, Pool], usual: Preprocessing) -> Image.Image:
    """Evenly spaced classes and images, scaled and cropped as is `usual` for the dataset."""
    size = min(usual.size, TILE)
    wanted = replace(usual, size=size, resize=(usual.resize or usual.size) * size // usual.size)
    columns = [_column(split, pool, wanted) for split, pool in pools.items()]
    height = max(column.height for column in columns) + 2 * MARGIN
    sheet = Image.new("RGB", (MARGIN + len(columns) * (COLUMN + MARGIN), height), "gainsboro")
    for number, column in enumerate(columns):
        sheet.paste(column, (MARGIN + number * (COLUMN + MARGIN), MARGIN))
    return sheet


def _column(split: str, pool: Pool, wanted: Preprocessing) -> Image.Image:
    classes, sizes = pool.layout.classes, pool.layout.sizes
    shown, starts = _spread(len(classes), CLASSES), np.cumsum((0, *sizes))
    column = Image.new("RGB", (COLUMN, HEADING + len(shown) * (CAPTION + TILE)), "gainsboro")
    pen = ImageDraw.Draw(column)
    pen.text((0, 0), f"{split}: {len(shown)} of {len(classes):,} classes", "black", _font(18))
    for line, label in enumerate(shown):
        top = HEADING + line * (CAPTION + TILE)
        pen.text((0, top + 5), f"{' '.join(classes[label].split())} ({sizes[label]:,})", "black", _font(13))
        rows = [starts[label] + offset for offset in _spread(sizes[label], IMAGES_PER_CLASS)]
        for place, tile in enumerate(_tiles(pool, rows, classes[label], wanted)):
            column.paste(tile, (place * (TILE + GAP), top + CAPTION))
    return column


def _tiles(pool: Pool, rows: list[int], label: str, wanted: Preprocessing) -> list[Image.Image]:
    items, names = [pool.items[pool.order[row]] for row in rows], [pool.name(row) for row in rows]
    pixels = np.empty((len(rows), wanted.size, wanted.size, wanted.channels), np.uint8)
    decode_pool(open_pool(Split(items, [label] * len(rows), names=names)), wanted, pixels, 1, lambda done: None)
    return [Image.fromarray(each.squeeze()).resize((TILE, TILE), Image.Resampling.NEAREST) for each in pixels]


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents.
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), size)
