"""Digests of files. They are remembered for as long as the file system says that a file is untouched."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fsbench.cache.notes import NOTE, Notebook, blank_note
from fsbench.errors import FsbenchError
from fsbench.registry.hooks import progress

# A file changed this recently could change again within the same tick of a coarse clock, so it isn't remembered.
SETTLED_NS = 2 * 10**9
# Below this, reading the files costs less than keeping a note of them.
WORTH_REMEMBERING_BYTES = 2**20
SMALLEST_READ_BYTES = 4096
FILES_PER_REPORT = 1000


def file_digests(paths: Sequence[str | Path]) -> list[str]:
    """The SHA-256 of each file's content."""
    return [digest.tobytes().hex() for digest in raw_file_digests(paths)]


def raw_file_digests(paths: Sequence[str | Path]) -> NDArray[np.uint8]:
    """The same as a (files, 32) array, which takes a quarter of the memory."""
    try:
        return _digests([str(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path) for path in paths])
    except OSError as error:
        raise FsbenchError(f"can't read {error.filename}: {error.strerror}. Restore it, or check the path.") from error


def path_digest(path: Path) -> str:
    """The digest of a file, or of the names and contents of all that a folder holds."""
    files = sorted(_files_under(path)) if path.is_dir() else [path]
    names = [file.relative_to(path).as_posix() for file in files]
    return hashlib.sha256(json.dumps([names, file_digests(files)]).encode()).hexdigest()


def _files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Through links too, unless they lead back up."""
    for path in folder.iterdir():
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in above:
            yield from _files_under(path, (*above, folder.resolve()))


def sha256_of(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        hasher = hashlib.sha256()
        while block := file.read(2**16):
            hasher.update(block)
    return hasher.hexdigest()


def _digests(paths: list[str]) -> NDArray[np.uint8]:
    settled_before = time.time_ns() - SETTLED_NS
    notes = np.fromiter((blank_note(path, _status(path)) for path in paths), NOTE, len(paths))
    notebook = Notebook(os.path.dirname(os.path.commonprefix(paths)))  # noqa: RUF071
    unknown = np.flatnonzero(~notebook.fill_in(notes))

    digests, report = notes["digest"], progress("checksums", len(unknown))
    for done, index in enumerate(unknown, 1):
        digests[index] = np.frombuffer(bytes.fromhex(sha256_of(paths[index])), np.uint8)
        if done % FILES_PER_REPORT == 0 or done == len(unknown) > FILES_PER_REPORT:
            report(done)

    _, sizes, _, changed = notes["state"][unknown].T
    is_settled = changed < settled_before
    if np.maximum(sizes[is_settled], SMALLEST_READ_BYTES).sum() >= WORTH_REMEMBERING_BYTES:
        notebook.add(notes[unknown[is_settled]])
    return digests.copy()


def _status(path: str) -> os.stat_result:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # Reading a pipe would wait for ever.
        raise FsbenchError(f"{path} is not a plain file. Check the path.")
    return status
