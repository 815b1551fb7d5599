"""CSV files that list images and their labels."""

import os
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.readers.splits import SPLIT_HEADINGS, group, split_named
from fsbench_plugins.datasets.readers.tables import read_table

PATH_HEADINGS = ("path", "filename", "file", "filepath", "image", "image_name", "image_path", "img", "img_path")
LABEL_HEADINGS = ("label", "class", "class_name", "category", "target", "labels", "class_id")

Finder = Callable[[str, str], str | None]  # from an image's name and label to its path


def manifests_in(folder: Path) -> dict[str, Path]:
    """Such as train.csv and test.csv, by split."""
    found: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        if (
            file.suffix.lower() == ".csv"
            and (split := split_named(file.stem))
            and found.setdefault(split, file) != file
        ):
            raise FsbenchError(f"{found[split]} and {file} are both the {split} split. Keep one.")
    return found


def read_manifest(
    file: Path, find: Finder, path_column: str | None = None, label_column: str | None = None
) -> dict[str, Split]:
    """The parts that the file's split column names. Without that column, all is the test part."""
    required = {
        "path": [path_column] if path_column else PATH_HEADINGS,
        "label": [label_column] if label_column else LABEL_HEADINGS,
    }
    lines: dict[str, int] = {}  # by path
    spellings: dict[str, str] = {}  # of the labels. Single letters, such as A and a, may well be two classes.
    labels, splits = [], []
    for line, row in read_table(file, required, {"split": SPLIT_HEADINGS}):
        if (path := find(row["path"], row["label"])) is None:
            raise FsbenchError(f"{file}:{line}: there is no image '{row['path']}'. Restore it, or correct the path.")
        if lines.setdefault(path, line) != line:
            raise FsbenchError(f"{file}:{line}: '{row['path']}' is on line {lines[path]} too. List each image once.")
        if (destination := split_named(row.get("split", "test"))) is None:
            raise FsbenchError(f"{file}:{line}: '{row['split']}' is not a split. Write train, val or test.")
        label = " ".join(row["label"].split())  # Pasted text brings other kinds of space.
        if len(label) > 1 and (known := spellings.setdefault(label.casefold(), label)) != label:
            raise FsbenchError(f"{file}:{line}: is '{label}' the class '{known}'? Spell them alike, or rename one.")
        labels.append(label)
        splits.append(destination)
    if not lines:
        raise FsbenchError(f"{file} lists no images. Add a row for each.")
    return group(Split(list(lines), labels), splits)


def finder(root: Path) -> Finder:
    """Looks in `root` and in its `images`, with and without a folder for the class."""
    bases = [os.path.join(base, "") for base in (root, root / "images") if base.is_dir()]

    @cache
    def files_in(folder: str) -> set[str]:
        return {entry.name for entry in os.scandir(folder) if entry.is_file()} if os.path.isdir(folder) else set()

    def is_file(path: str) -> bool:
        folder, separator, name = path.rpartition(os.sep)
        return name in files_in(folder + separator)

    @cache
    def spellings(folder: str) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            names.setdefault(_folded(name), []).append(name)
        return names

    def respelled(path: str) -> str:
        """Windows and macOS ignore case and the encoding of accents, so lists that were made there may too."""
        folder, name = os.path.split(path)
        if not name or os.path.exists(path):
            return path
        folder = respelled(folder)
        matches = spellings(folder).get(_folded(name), [])
        return os.path.join(folder, matches[0] if len(matches) == 1 else name)

    def find(name: str, label: str) -> str | None:
        name = os.path.normpath(name.replace("\\", "/"))
        places = (
            [name] if os.path.isabs(name) else [base + top + name for top in ("", label + os.sep) for base in bases]
        )
        return next(filter(is_file, places), None) or next(filter(os.path.isfile, map(respelled, places)), None)

    return find


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
