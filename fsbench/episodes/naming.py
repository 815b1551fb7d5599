"""Finding the image that a line of an episode file means."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from typing import TYPE_CHECKING

from fsbench.errors import FsbenchError, suggestion

if TYPE_CHECKING:
    from fsbench.data.pool import Pool

NUMBER = re.compile(r"(?![1-9]\d{0,2}\.000$)[+-]?\d{1,18}(\.\d{0,30})?([eE][+-]\d\d)?")  # 1.000 may be a thousand.
MOST_SUGGESTED = 30


def loosely(text: str) -> str:
    """A value whichever program saved it: 7, 007 and 7.0 are one, as are `=a` and the `'=a` that keeps it text."""
    text = text.removeprefix("'").strip()
    return text if (number := whole_number(text)) is None else str(number)


def whole_number(text: str) -> int | None:
    """7 for `7`, `7.0` or `7.00e+00`. None for `1.2E+03`, which has lost digits, and for all else."""
    if not NUMBER.fullmatch(text):
        return None
    value = Decimal(text)
    return int(value) if value == int(value) and int(value.as_tuple().exponent) <= 0 else None


class Finder:
    """Looks images up by their class, and their file name or row number."""

    def __init__(self, pool: Pool) -> None:
        self._names, self._classes = pool.names, pool.layout.classes
        self._items, self._labels = pool.order.tolist(), pool.labels.tolist()
        self._exact = {name: label for label, name in enumerate(self._classes)}
        self._loose: dict[str, list[int]] = defaultdict(list)
        for label, name in enumerate(self._classes):
            self._loose[loosely(name)].append(label)
        # Keyed by class, then by file name or row number.
        self._images: list[dict[str | int, list[int]]] = [defaultdict(list) for _ in self._classes]
        for image, (item, label) in enumerate(zip(self._items, self._labels, strict=True)):
            self._images[label][item].append(image)
            if self._names:
                self._images[label][loosely(_parts(self._names[item])[-1])].append(image)

    def find(self, class_cell: str, image_cell: str, row_cell: str) -> int:
        """The image's number in the pool. A file name decides, and a row number serves where there is none."""
        name, path = (unicodedata.normalize("NFC", cell) for cell in (class_cell, image_cell))
        label, row = self._label(name), _row(row_cell)
        if self._names and path.strip():
            return self._named(label, path, row)
        if row is None:
            wanted = "`image` or `row`" if self._names else "`row`, since this dataset's images have no names"
            raise FsbenchError(f"the line names no image. Give {wanted}.")
        return self._among(label, row, f"row {row}")[0]

    def _named(self, label: int, path: str, row: int | None) -> int:
        parts, shown = _parts(path), f"image '{path}'"
        found = self._among(label, loosely(parts[-1]), shown)
        # Many classes have a 001.jpg, so `dog/001.jpg` must not pass for the cat's.
        folder = self._exact.get(parts[-2], label) if parts[1:] else label
        is_own_folder = parts[1:] and any(parts[-2] in _parts(self._name(image)) for image in found)
        if folder != label and not is_own_folder:
            raise self._wrong_class(shown, folder, label)
        for fits in (
            lambda image: self._name(image) == path,
            lambda image: f"'{self._name(image)}" == path,
            lambda image: parts[-len(_parts(self._name(image))) :] == _parts(self._name(image)),
            lambda image: self._items[image] == row,
        ):
            found = list(filter(fits, found)) or found
        if len(found) > 1:
            raise FsbenchError(f"class '{self._classes[label]}' has {len(found)} of {shown}. Add its `row`.")
        return found[0]

    def _name(self, image: int) -> str:
        assert self._names
        return self._names[self._items[image]]

    def _label(self, name: str) -> int:
        for exact in (name, name.removeprefix("'")):
            if exact in self._exact:
                return self._exact[exact]
        if len(labels := self._loose.get(loosely(name), [])) != 1:
            hint = suggestion(name, self._classes)
            if len(self._classes) > MOST_SUGGESTED and hint.startswith("Choose"):
                hint = f"Use this split's own class names, such as '{self._classes[0]}'."
            raise FsbenchError(f"there is no class '{name}'. {hint}")
        return labels[0]

    def _among(self, label: int, key: str | int, shown: str) -> list[int]:
        if key in self._images[label]:
            return self._images[label][key]
        if len(owners := [other for other, images in enumerate(self._images) if key in images]) == 1:
            raise self._wrong_class(shown, owners[0], label)
        hint = "Rows count from 0." if isinstance(key, int) else "Give its file name, with the extension."
        raise FsbenchError(f"class '{self._classes[label]}' has no {shown}. {hint}")

    def _wrong_class(self, shown: str, actual: int, given: int) -> FsbenchError:
        return FsbenchError(
            f"{shown} is of class '{self._classes[actual]}', not '{self._classes[given]}'. "
            "Correct the line, or use the data that the file was made for."
        )


def _parts(path: str) -> list[str]:
    return path.strip().replace("\\", "/").split("/")


def _row(cell: str) -> int | None:
    if (row := whole_number(cell.strip())) is None and cell.strip():
        raise FsbenchError(f"the row '{cell}' is not a whole number. Write it in plain digits.")
    return row
