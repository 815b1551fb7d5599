"""Draws `glyphs.npz` from the DejaVu and STIX fonts that matplotlib ships, whose licences allow it.

Run it as `python -m fsbench_plugins.datasets.glyphs.draw`. Other versions of the fonts or of FreeType may give other
pixels, which is why the array is kept.
"""

import unicodedata
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

Ink = NDArray[np.float64]

SPLITS = {"train": 240, "val": 60, "test": 100}
DRAWINGS, SIZE, CANVAS, GREYS = 20, 28, 56, 4
MIN_FONTS = 6
MAX_LIKENESS = 0.9  # Latin A, Greek Alpha and Cyrillic A must not become three classes.
FONTS = [
    path
    for path in sorted(Path(matplotlib.get_data_path(), "fonts", "ttf").glob("*.ttf"))
    if path.name.startswith(("DejaVu", "STIXGeneral")) and "Display" not in path.name
]


def render(character: str, font: Path) -> Ink:
    """The character's ink, centred and scaled to fill most of the canvas."""
    page = Image.new("L", (160, 160))
    ImageDraw.Draw(page).text((80, 80), character, 255, ImageFont.truetype(font, 72), anchor="mm")
    inner = round(CANVAS * 0.7)
    glyph = ImageOps.pad(page.crop(page.getbbox()), (inner, inner))
    return np.asarray(ImageOps.expand(glyph, (CANVAS - inner + 1) // 2))[:CANVAS, :CANVAS] / 255


def warp(ink: Ink, rng: np.random.Generator) -> NDArray[np.uint8]:
    """An unsteady hand's copy: slanted, shifted and bent. It is dark on white, in few greys so that it packs well."""
    centred = np.indices(ink.shape) - CANVAS / 2
    slanted = np.tensordot(np.eye(2) + rng.normal(0, 0.09, (2, 2)), centred, 1) + rng.normal(0, 1.5, (2, 1, 1))
    bends = ndimage.gaussian_filter(rng.normal(0, 35, centred.shape), (0, 7, 7))
    warped = ndimage.map_coordinates(ink, slanted + bends + CANVAS / 2, order=1)
    small = warped.reshape(SIZE, CANVAS // SIZE, SIZE, CANVAS // SIZE).mean((1, 3))
    return (255 - np.round(small * (GREYS - 1)) * (255 // (GREYS - 1))).astype(np.uint8)


def distinct_characters(fonts_of: dict[str, list[Path]], count: int) -> list[str]:
    """The first `count` characters that look like none before them."""
    chosen: dict[str, Ink] = {}
    for character, fonts in fonts_of.items():
        look = ndimage.gaussian_filter(render(character, plainest(fonts)), 1.5).ravel()
        look = (look - look.mean()) / np.linalg.norm(look - look.mean())
        if all(look @ other < MAX_LIKENESS for other in chosen.values()):
            chosen[character] = look
        if len(chosen) == count:
            return list(chosen)
    raise SystemExit(f"these fonts have only {len(chosen)} distinct characters")


def plainest(fonts: list[Path]) -> Path:
    return min(fonts, key=lambda font: (font.name != "DejaVuSans.ttf", len(font.name)))


def main() -> None:
    rng = np.random.default_rng(0)
    coverage = {font: FT2Font(str(font)).get_charmap().keys() for font in FONTS}
    fonts_of = {}
    for code in range(0x41, 0x2C80):
        character, fonts = chr(code), [font for font in FONTS if code in coverage[font]]
        is_plain_letter = unicodedata.category(character) in ("Lu", "Ll", "Lo")
        if is_plain_letter and not unicodedata.decomposition(character) and len(fonts) >= MIN_FONTS:
            fonts_of[character] = fonts
    characters = rng.permutation(distinct_characters(fonts_of, sum(SPLITS.values())))

    images = []
    for character in characters:
        inks = [render(character, font) for font in fonts_of[character]]
        images.append([warp(inks[index % len(inks)], rng) for index in rng.permutation(DRAWINGS)])
    np.savez_compressed(
        Path(__file__).with_name("glyphs.npz"),
        images=np.array(images),
        names=[unicodedata.name(character).lower() for character in characters],
        splits=np.repeat(list(SPLITS), list(SPLITS.values())),
    )


if __name__ == "__main__":
    main()
