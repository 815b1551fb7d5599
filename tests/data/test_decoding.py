import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, ImageOps

from fsbench import FsbenchError, Preprocessing, Split
from fsbench.data.decoding import decode_pool
from fsbench.data.pixels import decode
from fsbench.data.pool import open_pool

WANTED = Preprocessing(size=16, resize=18, interpolation="bicubic")
COLOUR = np.random.default_rng(0).integers(256, size=(24, 31, 3), dtype=np.uint8)
GREY = COLOUR[..., 0]


def encoded(image, format="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def assert_looks_like(content, clean):
    clean = np.dstack([clean] * 3) if clean.ndim == 2 else clean
    np.testing.assert_array_equal(decode(content, WANTED), decode(encoded(clean), WANTED))


@pytest.mark.parametrize(
    "content",
    [
        encoded(GREY),
        encoded(Image.fromarray(GREY).convert("LA")),
        encoded(GREY.astype(np.uint16) * 257),
        encoded(GREY.astype(np.uint16) * 257, "PPM"),
        encoded(GREY.astype(np.uint16) * 257, "TIFF"),
        encoded(Image.frombytes("I;16B", (31, 24), (GREY.astype(np.uint16) << 8).astype(">u2").tobytes()), "TIFF"),
        encoded(GREY.astype(np.float32) / 255, "TIFF"),
    ],
    ids=["8-bit", "alpha", "16-bit png", "16-bit pgm", "16-bit tiff", "big-endian", "float"],
)
def test_grey_files_look_the_same(content):
    assert_looks_like(content, GREY)


@pytest.mark.parametrize(("mode", "format"), [("RGBA", "PNG"), ("CMYK", "TIFF"), ("RGB", "BMP")])
def test_colour_files_look_the_same(mode, format):
    assert_looks_like(encoded(Image.fromarray(COLOUR).convert(mode), format), COLOUR)


def test_a_cmyk_jpeg_is_not_inverted():
    red = Image.new("RGB", (20, 20), (200, 30, 40))
    assert np.abs(decode(encoded(red.convert("CMYK"), "JPEG"), WANTED) - np.array([200, 30, 40])).max() <= 2


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_palettes_give_their_colours_and_transparency_gives_white(format):
    indices, colours = GREY % 4, np.array([[0, 0, 0], [250, 0, 0], [0, 200, 9], [1, 2, 99]], np.uint8)
    image = Image.fromarray(indices)
    image.putpalette(colours.tobytes())
    assert_looks_like(encoded(image, format), colours[indices])
    colours[0] = 255
    assert_looks_like(encoded(image, format, transparency=0), colours[indices])


def test_what_is_hidden_under_alpha_does_not_count():
    is_shown = GREY[..., None] > 128
    assert_looks_like(encoded(np.dstack([COLOUR, is_shown * np.uint8(255)])), np.where(is_shown, COLOUR, np.uint8(255)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_orientation_is_applied_once(format):
    for orientation in range(10):
        (exif := Image.Exif())[0x0112] = orientation
        if format != "TIFF" or 1 <= orientation <= 8:
            content = encoded(COLOUR, format, exif=exif)
            assert_looks_like(content, np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content)))))


def test_unreadable_exif_does_not_spoil_the_image():
    assert_looks_like(encoded(COLOUR, exif=b"Exif\x00\x00not a directory"), COLOUR)


@given(
    st.integers(1, 300), st.integers(1, 300), st.sampled_from(["shorter", "longer", "both"]), st.sampled_from([1, 3])
)
def test_any_shape_keeps_its_centre(width, height, side, channels):
    wanted = Preprocessing(size=17, side=side, channels=channels)
    pixels = decode(np.full((height, width, 3), 200, np.uint8), wanted)
    assert pixels.shape == (17, 17, channels) and (pixels[8, 8] == 200).all()
    assert set(np.unique(pixels)) <= ({200, 128} if side == "longer" else {200})


def test_a_long_strip_is_not_resized_whole():
    strip = np.zeros((2, 10**6, 3), np.uint8)
    strip[:, 499_990:500_010] = 255
    assert (decode(strip, Preprocessing(size=1024)) == 255).all()


def test_all_damaged_files_are_named_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    files = {
        "cut.jpg": encoded(COLOUR, "JPEG")[:-200],
        "cut.png": encoded(COLOUR)[:-200],
        "empty.jpg": b"",
        "page.jpg": b"<html>404</html>",
        "range.tif": encoded(GREY * np.float32(3), "TIFF"),
        "sound.png": encoded(COLOUR),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    pool = open_pool(Split([tmp_path / name for name in files], [0] * len(files)))
    with pytest.raises(FsbenchError, match="Replace or remove them") as caught:
        decode_pool(pool, WANTED, np.empty((len(files), 16, 16, 3), np.uint8), 2, lambda _: None)
    assert [name for name in files if str(tmp_path / name) not in str(caught.value)] == ["sound.png"]
    assert ImageFile.LOAD_TRUNCATED_IMAGES is True


def test_a_damaged_image_without_a_file_is_named_by_its_place():
    pool = open_pool(Split([encoded(COLOUR), b"junk"], ["cat", "dog"]))
    with pytest.raises(FsbenchError, match="#1 of class 'dog' is not a readable image"):
        decode_pool(pool, WANTED, np.empty((2, 16, 16, 3), np.uint8), 1, lambda _: None)


def test_a_32_bit_tiff_is_refused_and_not_read_as_black():
    with pytest.raises(ValueError, match="white is undefined"):
        decode(encoded(Image.fromarray(np.full((8, 8), 200, np.int32)), "TIFF"), Preprocessing(size=8))
