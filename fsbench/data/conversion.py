"""Turning a container (a pickle, an npz, parquet) into memory-mapped files in the cache, once."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.cache.contents import file_digests
from fsbench.cache.keys import Keys, combine
from fsbench.cache.store import Slot
from fsbench.contracts.dataset import Split
from fsbench.data.download import is_web_page
from fsbench.data.items import as_items, columns_of, digests_of, holds_paths
from fsbench.data.stored import ENTRY, Stored
from fsbench.errors import FsbenchError, describe, located


def converted(read: Callable[..., Iterable[Split]], *files: Path, **options: Any) -> Split:
    """All that `read(*files, **options)` yields, piece by piece, as one split whose items stay on disk.

    `read` runs again only when the content of the files, the options or its code have changed.
    """
    keys, contents = Keys(), file_digests(files)
    code = keys.of_object((read, options), own_package=read.__module__.partition(".")[0]), keys.of_module(__name__)

    def convert(folder: Path) -> None:
        for page in filter(is_web_page, files):
            raise FsbenchError(f"{page} is a web page, probably an error saved in place of the data. Get it again.")
        with located(files[0] if len(files) == 1 else files[0].parent):
            _write(_blaming_the_file(lambda: read(*files, **options)), folder)
            if file_digests(files) != contents:
                raise FsbenchError("it changed while it was being read. Run again once it is complete.")

    return _open(Slot("convert", combine(code, contents)).fill(convert))


def _blaming_the_file(pieces: Callable[[], Iterable[Split]]) -> Iterable[Split]:
    try:
        yield from pieces()
    except (FsbenchError, MemoryError):
        raise
    except Exception as error:  # Each format's library has errors of its own.
        raise FsbenchError(f"it is damaged or in another format ({describe(error)}). Get a fresh copy.") from error


def _write(pieces: Iterable[Split], folder: Path) -> None:
    columns: dict[str, list[Any]] = {"labels": [], "names": [], "held_out": []}
    forms, tables = set(), []
    with (folder / "items.bin").open("wb") as file:
        for piece in pieces:
            items = as_items(piece.items, first_row=len(columns["labels"]))
            if holds_paths(items):
                raise FsbenchError("only arrays and bytes are converted. Give image files to `Split` as they are.")
            forms.add((items.dtype.str, items.shape[1:]) if isinstance(items, np.ndarray) else ("", ()))
            if len(forms) > 1:
                raise FsbenchError("its items differ in shape. Give them all one shape.")
            for column, values in zip(columns.values(), columns_of(piece, len(items)), strict=True):
                column += values or ()
            table, start = np.zeros(len(items), ENTRY), file.tell()
            sizes = [file.write(item if isinstance(item, bytes) else item.tobytes()) for item in items]
            table["stop"], table["digest"] = start + np.cumsum(sizes), digests_of(items)
            table["start"] = table["stop"] - sizes
            tables.append(table)
        if not file.tell():
            raise FsbenchError("it is empty. Add images, or leave it out.")
    np.save(folder / "entries.npy", np.concatenate(tables))
    (folder / "columns.json").write_text(json.dumps({"form": forms.pop(), **columns}))


def _open(folder: Path) -> Split:
    columns = json.loads((folder / "columns.json").read_bytes())
    dtype, shape = columns["form"]
    content = np.asarray(np.memmap(folder / "items.bin", np.uint8, "r"))
    items = Stored((content,), np.load(folder / "entries.npy"), dtype, tuple(shape))
    return Split(items, columns["labels"], names=columns["names"] or None, held_out=columns["held_out"] or None)
