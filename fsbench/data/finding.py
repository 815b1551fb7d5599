"""Finding the images under a folder. What may be an image is either read or named in an error, never passed over."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image

from fsbench.errors import FsbenchError
from fsbench.files import Location

MAX_DEPTH = 20
IMAGES = frozenset("avif bmp gif jfif jp2 jpe jpeg jpg pbm pgm png pnm ppm tga tif tiff webp".split())  # noqa: SIM905
UNREADABLE_IMAGES = frozenset("arw cr2 cr3 dcm dng exr heic heif jxl nef orf raf rw2 svg".split())  # noqa: SIM905
NOT_IMAGES = frozenset(
    """bib cfg csv db doc docx htm html ini ipynb json jsonl lnk log mat md npy npz pdf pickle pkl pt pth py
    rst rtf sh toml tsv txt url xls xlsx xml yaml yml identifier licence license readme
    3gp aae avi dop lrv m4a m4v mkv mov mp3 mp4 mpeg mpg mts pp3 wav webm wmv xmp""".split()  # noqa: SIM905
)
CLUTTER = (".", "__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Icon\r", "~$")


class Contents(NamedTuple):
    """The sorted names of what is in a folder."""

    folders: list[str]
    files: list[str]

    @property
    def images(self) -> list[str]:
        """The files that are named like images, even of a format that can't be read."""
        return [name for name in self.files if _suffix(name) in IMAGES or _suffix(name) in UNREADABLE_IMAGES]


def list_folder(folder: Location) -> Contents:
    """A folder's folders and files, without hidden ones and what operating systems leave there."""
    folders: list[str] = []
    files: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(CLUTTER):
                    continue
                if entry.is_symlink() and not os.path.exists(entry):
                    raise FsbenchError(f"{entry.path} is a broken link. Restore {os.readlink(entry)}, or remove it.")
                (folders if entry.is_dir() else files).append(entry.name)
    except OSError as error:
        raise FsbenchError(f"can't list {folder}: {error.strerror}. Give a folder that you may read.") from error
    return Contents(sorted(folders), sorted(files))


def images_under(folder: Location) -> dict[str, list[str]]:
    """The paths of all images at any depth, by the folder that they are in."""
    return dict(_walk(os.fspath(folder), depth=0))


def _walk(folder: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    if depth > MAX_DEPTH:
        raise FsbenchError(f"{folder} is more than {MAX_DEPTH} folders deep. If a link leads in a circle, remove it.")
    folders, files = list_folder(folder)
    prefix = os.path.join(folder, "")
    if images := [prefix + name for name in files if _suffix(name) in IMAGES or _is_image_after_all(prefix + name)]:
        yield folder, images
    for name in folders:
        yield from _walk(prefix + name, depth + 1)


def _suffix(name: str) -> str:
    """The whole name, if it has no dot."""
    return name.rpartition(".")[2].lower()


def _is_image_after_all(path: str) -> bool:
    if _suffix(os.path.basename(path)) in NOT_IMAGES or not os.path.isfile(path):
        return False
    try:
        with Image.open(path):
            return True
    except (OSError, Image.DecompressionBombError) as error:
        raise FsbenchError(
            f"{path} is not in an image format that can be read. Convert it to JPEG or PNG, or move it away."
        ) from error
