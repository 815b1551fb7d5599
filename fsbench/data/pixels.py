"""From one image, in any format, to uint8 pixels of the wanted size."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from fsbench.contracts.preprocessing import Preprocessing

Pixels = NDArray[np.uint8]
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


def decode(item: Any, wanted: Preprocessing) -> Pixels:
    """One path, encoded image or array as (size, size, channels)."""
    if isinstance(item, np.ndarray):
        if item.shape == (wanted.size, wanted.size, wanted.channels) and wanted.resize in (None, wanted.size):
            return item
        return fit(Image.fromarray(item[..., 0] if item.shape[2] == 1 else item), wanted)
    return fit(opened(item), wanted)


def opened(item: Any) -> Image.Image:
    """A path or an encoded image, upright and as a viewer would show it."""
    with Image.open(io.BytesIO(item) if isinstance(item, bytes) else item) as image:
        image.load()
        return as_seen(_upright(image))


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


@contextmanager
def refusing_truncated_files() -> Iterator[None]:
    """Many scripts and libraries tell Pillow, for the whole process, to fill in a truncated image with grey."""
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before
