"""Fetching a publisher's archive, so that a dataset's folder is either whole or absent."""

import hashlib
import tarfile
import tempfile
import urllib.request
import zipfile
from contextvars import ContextVar
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from fsbench.cache.store import lock
from fsbench.errors import FsbenchError, NotDownloadedError
from fsbench.files import data_folder
from fsbench.registry.hooks import progress

TIMEOUT_SECONDS = 60
downloads_allowed = ContextVar("downloads_allowed", default=True)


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
        if not target.is_dir():
            if not downloads_allowed.get():
                raise NotDownloadedError(f"{self.folder} is not in {data_folder()} yet")
            with lock(self.checksum.replace(":", "-")):
                if not target.is_dir():
                    self._install(target)
        return target

    def _install(self, target: Path) -> None:
        name = self.url.rpartition("/")[2]
        users_copy = target.with_name(name)
        remedy = f"Try again, or get {self.url} yourself and save it as {users_copy}."
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=target.parent) as temporary:
            scratch = Path(temporary)
            archive = users_copy if users_copy.is_file() else self._download(scratch / name, remedy)
            self._verify(archive, str(archive) if archive == users_copy else self.url, remedy)
            unpack(archive, scratch / "unpacked")
            if not (scratch / "unpacked" / target.name).is_dir():
                raise FsbenchError(f"{name} holds no folder called {target.name}. {remedy}")
            (scratch / "unpacked" / target.name).rename(target)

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
            is_page = file.read(512).lstrip().startswith(b"<")
            file.seek(0)
            actual = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
        if actual != expected:
            cause = "a web page, not the archive" if is_page else f"cut short or altered ({algorithm} {actual})"
            raise FsbenchError(f"{source} fails its checksum: it is {cause}. {remedy}")


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip or tar file, writing nothing outside `folder`."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile) as error:
        raise FsbenchError(f"can't unpack {archive.name}: {error}. Get a fresh copy.") from error
