"""From image files to uint8 arrays of one size."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.pool import Pool
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError

Pixels = NDArray[np.uint8]
ITEMS_PER_TASK = 64


def decode_pool(pool: Pool, wanted: Preprocessing, out: Pixels, threads: int, report: Callable[[int], None]) -> None:
    """Fill `out`, which is (rows, size, size, channels). An item that serves several rows is decoded once."""
    rows_of_item = np.argsort(pool.order, kind="stable").reshape(len(pool.items), -1)
    rows_of_item = rows_of_item[np.argsort(rows_of_item[:, 0])]

    def decode_some(groups: Integers) -> int:
        for rows in groups:
            item = pool.items[pool.order[rows[0]]]
            try:
                pixels = decode(item, wanted)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                name = pool.name(rows[0]) if isinstance(item, bytes | np.ndarray) else item
                raise FsbenchError(f"{name} is not a readable image ({error}). Replace or remove it.") from error
            for row in rows:
                out[row] = np.rot90(pixels, pool.turns[row]) if pool.turns[row] else pixels
        return groups.size

    tasks = [rows_of_item[start : start + ITEMS_PER_TASK] for start in range(0, len(rows_of_item), ITEMS_PER_TASK)]
    with ThreadPoolExecutor(threads) as workers:
        done = 0
        for count in workers.map(decode_some, tasks):
            report(done := done + count)


def decode(item: Any, wanted: Preprocessing) -> Pixels:
    """One path, encoded image or array as (size, size, channels)."""
    if isinstance(item, np.ndarray):
        if item.shape == (wanted.size, wanted.size, wanted.channels) and wanted.resize in (None, wanted.size):
            return item
        return fit(Image.fromarray(item[..., 0] if item.shape[2] == 1 else item), wanted)
    with Image.open(io.BytesIO(item) if isinstance(item, bytes) else item) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return fit(as_seen(image), wanted)


def as_seen(image: Image.Image) -> Image.Image:
    """An 8-bit, opaque image that looks as a viewer would show it."""
    if image.mode.startswith("I"):  # Pillow would clip 16-bit values at 255.
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def fit(image: Image.Image, wanted: Preprocessing) -> Pixels:
    """Resize and crop, rounding as torchvision does."""
    image = image.convert("L" if wanted.channels == 1 else "RGB")
    short, target = min(image.size), wanted.resize or wanted.size
    width, height = (int(target * side / short) for side in image.size)
    image = image.resize((width, height), Image.Resampling[wanted.interpolation.upper()])
    left, top = round((width - wanted.size) / 2), round((height - wanted.size) / 2)
    image = image.crop((left, top, left + wanted.size, top + wanted.size))
    return np.asarray(image).reshape(wanted.size, wanted.size, wanted.channels)
