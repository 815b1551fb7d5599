"""Fetching a publisher's archive, so that a dataset's folder is either whole or absent."""

import hashlib
import os
import re
import shutil
import tarfile
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path, PureWindowsPath

from filelock import FileLock

from fsbench.errors import FsbenchError, NotDownloadedError
from fsbench.files import data_folder
from fsbench.registry.hooks import progress

TIMEOUT_SECONDS = 60
downloads_allowed = ContextVar("downloads_allowed", default=True)


@contextmanager
def allowing_downloads(allowed: bool) -> Iterator[None]:
    token = downloads_allowed.set(allowed)
    try:
        yield
    finally:
        downloads_allowed.reset(token)


@dataclass(frozen=True)
class Archive:
    """A zip or tar file that unpacks to one folder."""

    url: str
    checksum: str
    """The algorithm and the digest, as in `md5:eb90...`."""
    folder: str
    """Where that folder belongs, under `FSBENCH_DATA`."""

    def fetch(self) -> Path:
        """The unpacked folder. A copy that is already there is used, unpacked or still as the archive."""
        target = data_folder() / self.folder
        if not _has_content(target):
            if not downloads_allowed.get():
                raise NotDownloadedError(f"{self.folder} is not in {data_folder()} yet")
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                # Beside the data, since people who share that needn't share a cache.
                with FileLock(target.with_name(f".{target.name}.lock")):
                    if not _has_content(target):
                        self._install(target)
            except OSError as error:
                remedy = "Free some space, or set FSBENCH_DATA to a folder that you may write."
                raise FsbenchError(f"can't put {self.folder} in {data_folder()}: {error}. {remedy}") from error
        return target

    def _install(self, target: Path) -> None:
        name = self.url.rpartition("/")[2]
        users_copy, scratch = target.with_name(name), target.with_name(f".{target.name}.partial")
        remedy = f"Try again, or get {self.url} yourself and save it as {users_copy}."
        shutil.rmtree(scratch, ignore_errors=True)  # What a killed download left.
        scratch.mkdir()
        try:
            if users_copy.is_file():
                archive = users_copy
                self._verify(archive, str(archive), f"Delete it to download {self.url}, or save that in its place.")
            else:
                archive = self._download(scratch / name, remedy)
                self._verify(archive, self.url, remedy)
            unpack(archive, scratch / "unpacked")
            if not (scratch / "unpacked" / target.name).is_dir():
                raise FsbenchError(f"{name} holds no folder called {target.name}. {remedy}")
            # Elsewhere a rename replaces an empty folder in one step, so no other run sees it vanish.
            if os.name == "nt" and target.is_dir():
                target.rmdir()
            (scratch / "unpacked" / target.name).rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _download(self, file: Path, remedy: str) -> Path:
        try:
            with urllib.request.urlopen(self.url, timeout=TIMEOUT_SECONDS) as response, file.open("wb") as out:
                report = progress(f"download {file.name}", int(response.headers.get("Content-Length", 0)))
                while block := response.read(2**20):
                    out.write(block)
                    report(out.tell())
        except (OSError, HTTPException) as error:
            raise FsbenchError(f"can't download {self.url}: {error}. {remedy}") from error
        return file

    def _verify(self, archive: Path, source: str, remedy: str) -> None:
        algorithm, _, expected = self.checksum.partition(":")
        with archive.open("rb") as file:
            actual = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
        if actual != expected:
            cause = (
                "a web page, not the archive"
                if is_web_page(archive)
                else f"cut short or altered ({algorithm} {actual})"
            )
            raise FsbenchError(f"{source} fails its checksum: it is {cause}. {remedy}")


def is_web_page(file: Path) -> bool:
    """Whether a file is what a server sends in place of a download: a log-in form, a quota notice or an error."""
    with suppress(OSError), file.open("rb") as opened:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml)", opened.read(512), re.IGNORECASE))
    return False


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip or tar file, writing nothing outside `folder`."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                for member in map(PureWindowsPath, zipped.namelist()):  # This splits at both kinds of slash.
                    if member.anchor or ".." in member.parts:
                        raise zipfile.BadZipFile(f"'{member.as_posix()}' would lie outside the destination")
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise FsbenchError(f"can't unpack {archive.name}: {error}. Get a fresh copy.") from error


def _has_content(folder: Path) -> bool:
    # One look, not two: another fetch may be swapping an empty folder for the full one.
    try:
        return any(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return False
