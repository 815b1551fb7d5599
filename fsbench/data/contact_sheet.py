"""A picture of a dataset: a column for each split, and in it a row for each of some classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_row
from fsbench.data.pool import Pool

CLASSES, IMAGES_PER_CLASS = 10, 6
TILE, GAP, CAPTION, HEADING, MARGIN = 84, 2, 22, 28, 16  # pixels
COLUMN = IMAGES_PER_CLASS * (TILE + GAP)


@dataclass(frozen=True)
class Column:
    pool: Pool
    remarks: Mapping[int, str]
    """The classes to show, each with what its caption adds."""


def contact_sheet(pools: Mapping[str, Pool], usual: Preprocessing) -> Image.Image:
    """Evenly spaced classes of each split."""
    shown = {split: spread(len(pool.layout.classes), CLASSES) for split, pool in pools.items()}
    return sheet_of({split: Column(pool, dict.fromkeys(shown[split], "")) for split, pool in pools.items()}, usual)


def sheet_of(columns: Mapping[str, Column], usual: Preprocessing) -> Image.Image:
    """Columns by their titles. Images are evenly spaced in their class, and scaled and cropped as is `usual`."""
    size = min(usual.size, TILE)
    wanted = replace(usual, size=size, resize=(usual.resize or usual.size) * size // usual.size)
    drawn = [_column(title, column, wanted) for title, column in columns.items()]
    height = max(column.height for column in drawn) + 2 * MARGIN
    sheet = Image.new("RGB", (MARGIN + len(drawn) * (COLUMN + MARGIN), height), "gainsboro")
    for number, column in enumerate(drawn):
        sheet.paste(column, (MARGIN + number * (COLUMN + MARGIN), MARGIN))
    return sheet


def _column(title: str, shown: Column, wanted: Preprocessing) -> Image.Image:
    classes, sizes, count = shown.pool.layout.classes, shown.pool.layout.sizes, len(shown.remarks)
    column, starts = Image.new("RGB", (COLUMN, HEADING + count * (CAPTION + TILE)), "gainsboro"), np.cumsum((0, *sizes))
    pen, heading = ImageDraw.Draw(column), f"{title}: {count} of {len(classes):,} classes"
    pen.text((0, 0), heading, "black", _font(max(9, min(18, int(18 * COLUMN / _font(18).getlength(heading))))))
    for line, (label, remark) in enumerate(shown.remarks.items()):
        top = HEADING + line * (CAPTION + TILE)
        pen.text((0, top + 5), f"{' '.join(classes[label].split())} ({sizes[label]:,}){remark}", "black", _font(13))
        for place, offset in enumerate(spread(sizes[label], IMAGES_PER_CLASS)):
            tile = Image.fromarray(decode_row(shown.pool, starts[label] + offset, wanted).squeeze())
            column.paste(tile.resize((TILE, TILE), Image.Resampling.NEAREST), (place * (TILE + GAP), top + CAPTION))
    return column


def spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents.
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), size)
