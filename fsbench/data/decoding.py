"""From image files to uint8 arrays of one size."""

import io
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.arrays import RowWriter
from fsbench.data.pool import Pool
from fsbench.episodes.sampler import Integers
from fsbench.errors import FsbenchError

Pixels = NDArray[np.uint8]
ITEMS_PER_TASK = 32
# Threads that decode small images only fight over Python's lock. Each needs this much of an image's time.
SECONDS_PER_THREAD = 0.0005
MOST_NAMED = 10
# Past this ratio of the sides, only the part that is kept is resized. All of a 1×20,000 strip would take gigabytes.
LONGEST_ASPECT = 32
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode_pool(
    pool: Pool, wanted: Preprocessing, out: Pixels | RowWriter, threads: int, report: Callable[[int], None]
) -> None:
    """Fill `out`, which is (rows, size, size, channels). An item that serves several rows is decoded once."""
    rows_of_item = np.argsort(pool.order, kind="stable").reshape(len(pool.items), -1)
    rows_of_item = rows_of_item[np.argsort(rows_of_item[:, 0])]
    damaged: dict[int, str] = {}

    def decode_some(groups: Integers) -> int:
        for rows in groups:
            item = pool.items[pool.order[rows[0]]]
            try:
                pixels = decode(item, wanted)
            except Exception as error:  # Pillow's decoders raise errors of many types.
                damaged[rows[0]] = _complaint(pool, rows[0], error)
                continue
            for row in rows:
                out[row] = np.rot90(pixels, pool.turns[row]) if pool.turns[row] else pixels
        return groups.size

    first, *others = np.split(rows_of_item, range(ITEMS_PER_TASK, len(rows_of_item), ITEMS_PER_TASK))
    with _refusing_truncated_files():
        Image.preinit()
        began = time.thread_time()
        report(done := decode_some(first))
        worthwhile = int((time.thread_time() - began) / len(first) / SECONDS_PER_THREAD)
        with ThreadPoolExecutor(max(1, min(threads, worthwhile))) as workers:
            for count in workers.map(decode_some, others):
                report(done := done + count)
    if damaged:
        named = [damaged[row] for row in sorted(damaged)[:MOST_NAMED]]
        rest = [f"and {len(damaged) - len(named):,} more"] * (len(damaged) > len(named))
        raise FsbenchError(f"{'; '.join(named + rest)}. Replace or remove {'them' if len(damaged) > 1 else 'it'}.")


def decode(item: Any, wanted: Preprocessing) -> Pixels:
    """One path, encoded image or array as (size, size, channels)."""
    if isinstance(item, np.ndarray):
        if item.shape == (wanted.size, wanted.size, wanted.channels) and wanted.resize in (None, wanted.size):
            return item
        return fit(Image.fromarray(item[..., 0] if item.shape[2] == 1 else item), wanted)
    with Image.open(io.BytesIO(item) if isinstance(item, bytes) else item) as image:
        image.load()
        return fit(as_seen(_upright(image)), wanted)


def as_seen(image: Image.Image) -> Image.Image:
    """An 8-bit, opaque image that looks as a viewer would show it."""
    if image.mode == "I" and image.format == "TIFF":
        raise ValueError("its values are signed or 32-bit integers, so white is undefined")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit values at 255.
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.mode == "F":
        values = np.asarray(image)
        if not 0 <= values.min() <= values.max() <= 1:
            raise ValueError("its floating-point values are not within 0 to 1, so white is undefined")
        return Image.fromarray((values * 255).round().astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def fit(image: Image.Image, wanted: Preprocessing) -> Pixels:
    """Resize, then crop or pad, rounding as torchvision and timm do."""
    mode, size = "L" if wanted.channels == 1 else "RGB", wanted.size
    image = image if image.mode == mode else image.convert(mode)
    if wanted.side == "shorter":
        longest = LONGEST_ASPECT * min(image.size)
        image = _centre(image, min(image.width, longest), min(image.height, longest), wanted)
    image = image.resize(_scaled(*image.size, wanted), Image.Resampling[wanted.interpolation.upper()])
    return np.asarray(_centre(image, size, size, wanted)).reshape(size, size, wanted.channels)


def _scaled(width: int, height: int, wanted: Preprocessing) -> tuple[int, int]:
    target = wanted.resize or wanted.size
    if wanted.side == "both":
        return target, target
    if wanted.side == "longer":
        ratio = max(width, height) / target
        return max(1, round(width / ratio)), max(1, round(height / ratio))
    return int(target * width / min(width, height)), int(target * height / min(width, height))


def _centre(image: Image.Image, width: int, height: int, wanted: Preprocessing) -> Image.Image:
    if image.size == (width, height):
        return image
    gaps = width - image.width, height - image.height
    left, top = (gap // 2 if gap > 0 else round(gap / 2) for gap in gaps)
    canvas = Image.new(image.mode, (width, height), wanted.padding)
    canvas.paste(image, (left, top))
    return canvas


def _upright(image: Image.Image) -> Image.Image:
    # `ImageOps.exif_transpose` also writes the tags anew, and fails on the odd ones that cameras leave.
    try:
        turn = UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers ignore metadata that they can't read.
        return image
    return image if turn is None else image.transpose(turn)


def _complaint(pool: Pool, row: int, error: Exception) -> str:
    item = pool.items[pool.order[row]]
    is_file = not isinstance(item, bytes | np.ndarray)
    name = item if is_file else f"{pool.name(row)} of class '{pool.layout.classes[pool.labels[row]]}'"
    cause = "its format is not recognised" if isinstance(error, UnidentifiedImageError) else error
    return f"{name} is not a readable image ({cause})"


@contextmanager
def _refusing_truncated_files() -> Iterator[None]:
    """Many scripts and libraries tell Pillow, for the whole process, to fill in a truncated image with grey."""
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before
