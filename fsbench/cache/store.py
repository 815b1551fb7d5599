"""The cache on disk: one folder for each result, named by its key."""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from fsbench.cache.contents import WORTH_REMEMBERING_BYTES, file_digests, sha256_of
from fsbench.errors import FsbenchError
from fsbench.files import cache_folder, staged

CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class Slot:
    """The place of one result."""

    stage: str
    key: str

    @cached_property
    def folder(self) -> Path:
        return cache_folder().joinpath(self.stage, self.key)

    def is_filled(self) -> bool:
        """Whether the result is there, and undamaged. Asking counts as using it, which keeps it from being pruned."""
        listing = self.folder / CHECKSUMS
        with suppress(OSError):  # A cache that we may only read is still of use.
            os.utime(listing)
        try:
            checksums = json.loads(listing.read_bytes())
            return all(_digest(os.path.join(self.folder, name)) == digest for name, digest in checksums.items())
        except (OSError, ValueError, AttributeError, FsbenchError):
            return False

    def fill(self, compute: Callable[[Path], None]) -> Path:
        """The result's folder. If need be, `compute` first writes it, while other processes that want it wait."""
        if not self.is_filled():
            with lock(self.key):
                # Opening the folder above makes a network file system forget that the result was absent.
                with suppress(FileNotFoundError):
                    os.scandir(self.folder.parent).close()
                if not self.is_filled():
                    shutil.rmtree(self.folder, ignore_errors=True)
                    self._write(compute)
        return self.folder

    def _write(self, compute: Callable[[Path], None]) -> None:
        with staged(self.folder) as draft:
            draft.mkdir()
            compute(draft)
            files = sorted(draft.iterdir())
            checksums = {file.name: digest for file, digest in zip(files, file_digests(files), strict=True)}
            (draft / CHECKSUMS).write_text(json.dumps(checksums))


def _digest(path: str) -> str:
    """A small file is read sooner than its remembered digest is found, and a plan may have thousands."""
    return sha256_of(path) if os.path.getsize(path) < WORTH_REMEMBERING_BYTES else file_digests([path])[0]


def lock(name: str) -> FileLock:
    """A lock among all processes that share the cache."""
    return FileLock(cache_folder() / "locks" / name)
