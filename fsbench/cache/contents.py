"""Digests of files. They are remembered for as long as the file system says that a file is untouched."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fsbench.errors import FsbenchError
from fsbench.files import cache_folder, write_atomically

# A file changed this recently could change again within the same tick of a coarse clock, so it isn't remembered.
SETTLED_NS = 2 * 10**9
# Below this, reading the files costs less than keeping a note of them.
WORTH_REMEMBERING_BYTES = 2**20


def file_digests(paths: Sequence[str | Path]) -> list[str]:
    """The SHA-256 of each file's content."""
    try:
        return _file_digests([os.path.abspath(path) for path in paths])
    except OSError as error:
        raise FsbenchError(f"can't read {error.filename}: {error.strerror}. Check the path.") from error


def path_digest(path: Path) -> str:
    """The digest of a file, or of the names and contents of all that a folder holds."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    names = [file.relative_to(path).as_posix() for file in files]
    return hashlib.sha256(json.dumps([names, file_digests(files)]).encode()).hexdigest()


def sha256_of(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        hasher = hashlib.sha256()
        while block := file.read(2**16):
            hasher.update(block)
    return hasher.hexdigest()


def _file_digests(paths: list[str]) -> list[str]:
    notes = cache_folder() / "digests" / f"{hashlib.sha256(os.fsencode(min(paths, default=''))).hexdigest()[:32]}.json"
    remembered: dict[str, str] = {}
    with suppress(OSError, ValueError):
        remembered = json.loads(notes.read_bytes())

    digests, settled, unnoted_bytes, now = [], {}, 0, time.time_ns()
    for path in paths:
        status = os.stat(path)
        # The change time can't be set back, so it catches copies that keep their modification time.
        signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_dev}"
        digests.append(remembered.get(signature) or sha256_of(path))
        if now - status.st_ctime_ns > SETTLED_NS:
            settled[signature] = digests[-1]
            unnoted_bytes += 0 if signature in remembered else max(status.st_size, 4096)
    if unnoted_bytes >= WORTH_REMEMBERING_BYTES:
        with suppress(OSError):  # The notes only save time.
            write_atomically(notes, json.dumps(settled))
    return digests
