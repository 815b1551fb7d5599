"""Remembered digests of files, each with the state that its file was in."""

import hashlib
import os
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from fsbench.files import cache_folder, staged

VERSION = 1
Notes = NDArray[Any]
NOTE = np.dtype([("path", "<u8"), ("state", "<u8", 4), ("digest", "u1", 32)])


def blank_note(path: str, status: os.stat_result) -> tuple[int, list[int], int]:
    """A note without its digest. The change time can't be set back, so it gives away an edit that keeps the rest."""
    state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    path_hash = int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=8).digest())
    return path_hash, [number % 2**64 for number in state], 0


class Notebook:
    """The notes on the files under one folder. They only save time, so any that can't be read or kept are let go."""

    def __init__(self, folder: str) -> None:
        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
        self._file = cache_folder() / "digests" / f"{name}.v{VERSION}.npz"
        self._notes: Notes = np.empty(0, NOTE)  # ordered by path
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), self._file.open("rb") as file:
            self._notes = np.load(file)["notes"]

    def fill_in(self, blanks: Notes) -> NDArray[np.bool_]:
        """Give their digests to the notes whose files are untouched, and say which those are."""
        if not len(self._notes):
            return np.zeros(len(blanks), bool)
        nearest = self._notes[np.searchsorted(self._notes["path"], blanks["path"]) % len(self._notes)]
        is_known = (nearest["path"] == blanks["path"]) & (nearest["state"] == blanks["state"]).all(axis=1)
        blanks["digest"][is_known] = nearest["digest"][is_known]
        return is_known

    def add(self, fresh: Notes) -> None:
        notes = np.concatenate([fresh, self._notes])
        _, newest = np.unique(notes["path"], return_index=True)
        with suppress(OSError), staged(self._file) as draft, draft.open("wb") as file:
            np.savez(file, notes=notes[newest])
