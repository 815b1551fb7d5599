"""Parquet files as Hugging Face and EasyFSL write them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fsbench import FsbenchError, Split, converted
from fsbench_plugins.datasets.readers.splits import refuse_mixed_splits, split_named
from fsbench_plugins.datasets.readers.tables import find_column

IMAGE_HEADINGS = ("image", "img", "jpg", "png", "photo")
LABEL_HEADINGS = ("label", "fine_label", "class", "class_name", "labels", "category")
ROWS_PER_PIECE = 256


def shards_in(root: Path) -> dict[str, list[Path]]:
    """The parquet files in a folder, by split. Their names or folders say which, as in data/train-00000-of-00002."""
    files = [file for pattern in ("[!.]*.parquet", "[!._]*/[!.]*.parquet") for file in sorted(root.glob(pattern))]
    files = files or sorted(root.glob("[!._]*/[!.]*/[!.]*.parquet"))
    shards: dict[str | None, list[Path]] = {}
    for file in files:
        words = re.findall("[A-Za-z]+", " ".join(reversed(file.relative_to(root).parts)))
        shards.setdefault(next(filter(None, map(split_named, words)), None), []).append(file)
    if None in shards and len(shards) > 1:
        raise FsbenchError(f"{shards[None][0]} is in none of train, val and test. Name it for one, or move it away.")
    for group in shards.values():
        _check_one_whole_set(group)
    return {split or "test": group for split, group in shards.items()}


def read_images(files: Sequence[Path], image: str | None = None, label: str | None = None, named: bool = True) -> Split:
    """Without `named`, classes keep their numbers even if the file has names for them."""
    return converted(_image_pieces, *files, image=image, label=label, named=named)


def pieces_of(file: Path, *columns: Sequence[str]) -> Iterator[list[Any]]:
    """Some rows at a time of the columns that have one of these headings."""
    table = _open(file)
    refuse_mixed_splits(table.schema_arrow.names, lambda name: table.read([name])[name].unique().to_pylist())
    headings = [_heading(table, accepted) for accepted in columns]
    for batch in table.iter_batches(ROWS_PER_PIECE, columns=headings):
        for heading in headings:
            if batch[heading].null_count:
                raise FsbenchError(f"the column '{heading}' of {file.name} has empty cells. Remove those rows.")
        yield [batch[heading] for heading in headings]


def _image_pieces(*files: Path, image: str | None, label: str | None, named: bool) -> Iterator[Split]:
    columns = [image] if image else IMAGE_HEADINGS, [label] if label else LABEL_HEADINGS
    for file in files:
        classes = _class_names(_open(file), columns[1])
        for images, labels in pieces_of(file, *columns):
            cells = [cell if isinstance(cell, dict) else {"bytes": cell} for cell in images.to_pylist()]
            if not all(isinstance(cell.get("bytes"), bytes) for cell in cells):
                raise FsbenchError(f"{file.name} doesn't hold the images' bytes. List image files in a `manifest`.")
            if -1 in (values := labels.to_pylist()):
                raise FsbenchError(f"{file.name} has unlabelled images (label -1). Move it away.")
            names = [re.split(r"[/\\]", cell.get("path") or "")[-1] for cell in cells]
            values = [classes[number] for number in values] if classes and named else values
            yield Split([cell["bytes"] for cell in cells], values, names=names)


def _open(file: Path) -> Any:
    try:
        from pyarrow import ArrowInvalid, parquet
    except ImportError as error:
        raise FsbenchError("reading parquet takes pyarrow. Run `pip install pyarrow`.") from error
    try:
        return parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    except ArrowInvalid as error:
        raise FsbenchError(
            f"{file.name} is not a whole parquet file: it may be cut short, a web page or a Git LFS pointer. "
            "Get a fresh copy."
        ) from error


def _heading(table: Any, accepted: Sequence[str]) -> str:
    headings = table.schema_arrow.names
    if (position := find_column(headings, accepted)) is None:
        raise FsbenchError(f"there is no column '{accepted[0]}', only {', '.join(headings)}. Rename or choose one.")
    return headings[position]


def _class_names(table: Any, accepted: Sequence[str]) -> list[str]:
    """The names that Hugging Face keeps for numbered classes, unless two classes share one."""
    described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    names = described.get("info", {}).get("features", {}).get(_heading(table, accepted), {}).get("names", [])
    return names if len(set(names)) == len(names) else [f"{name} ({number})" for number, name in enumerate(names)]


def _check_one_whole_set(files: list[Path]) -> None:
    if len(folders := sorted({file.parent for file in files})) > 1:
        raise FsbenchError(f"{folders[0]} and {folders[1]} hold the same split. Give the one that you mean as `path`.")
    if (total := re.search(r"-\d+-of-(\d+)", files[0].name)) and int(total[1]) != len(files):
        raise FsbenchError(f"{files[0]} is one of {int(total[1])} files, but there are {len(files)}. Get a fresh copy.")
