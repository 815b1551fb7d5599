import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import fsbench
from dataset_files import encoded, pixels, write
from fsbench import Archive, FsbenchError, Split, data_folder
from fsbench.data.download import downloads_allowed, unpack
from fsbench.errors import NotDownloadedError

FILES = {"toy/a/1.png": encoded(pixels(1)), "toy/b/2.png": encoded(pixels(2))}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    """Text in place of bytes makes a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Publisher(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Reply)
        self.requests, self.status, self.stall = 0, 200, None

    def offer(self, content):
        self.body, self.length = content, len(content)
        url = f"http://127.0.0.1:{self.server_port}/toy.archive"
        return Archive(url, f"sha256:{hashlib.sha256(content).hexdigest()}", "toy")


class Reply(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.body)
        if self.server.stall:
            self.server.stall.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Publisher() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def stored():
    files = [file for file in data_folder().rglob("*") if file.is_file() and file.suffix != ".lock"]
    return {file.relative_to(data_folder()).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_many_fetches_download_once(publisher, pack):
    archive = publisher.offer(pack(FILES))
    (data_folder() / "toy").mkdir()  # An empty folder is no copy.
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(Archive.fetch, [archive] * 3)) == {data_folder() / "toy"}
    assert (stored(), publisher.requests) == (FILES, 1)


def test_an_empty_folder_that_another_fetch_removes_is_no_error(publisher, monkeypatch):
    target, iterdir = data_folder() / "toy", Path.iterdir
    target.mkdir()

    def removed_first(folder):
        monkeypatch.setattr(Path, "iterdir", iterdir)
        target.rmdir()
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", removed_first)
    publisher.offer(zipped(FILES)).fetch()
    assert stored() == FILES


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't rename onto a folder")
def test_an_empty_folder_stays_until_the_full_one_takes_its_place(publisher, monkeypatch):
    target, rename, was_there = data_folder() / "toy", Path.rename, []
    target.mkdir()
    monkeypatch.setattr(Path, "rename", lambda source, to: was_there.append(to.is_dir()) or rename(source, to))
    publisher.offer(zipped(FILES)).fetch()
    assert (stored(), was_there) == (FILES, [True])


def test_an_archive_that_the_user_saved_is_used(publisher):
    archive = publisher.offer(zipped(FILES))
    write(data_folder() / "toy.archive", "<html>Sign in</html>")
    with pytest.raises(FsbenchError, match=r"toy\.archive fails its checksum: it is a web page.*Delete it"):
        archive.fetch()
    write(data_folder() / "toy.archive", publisher.body)
    archive.fetch()
    assert (stored(), publisher.requests) == (FILES | {"toy.archive": publisher.body}, 0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"status": 404}, "404"), ({"body": b"PK"}, "cut short"), ({"body": b"<!doctype html>"}, "a web page")],
)
def test_a_bad_download_is_named_and_leaves_nothing(publisher, fault, message):
    archive = publisher.offer(zipped(FILES))
    vars(publisher).update(fault)
    with pytest.raises(FsbenchError, match=rf"{message}.*save it as .*toy\.archive"):
        archive.fetch()
    assert not stored()
    assert not (data_folder() / "toy").exists()


def test_a_killed_download_is_not_taken_for_data_and_is_cleared_away(publisher):
    content = zipped(FILES)
    archive = publisher.offer(content)
    publisher.body, publisher.stall = content[:100], threading.Event()
    process = subprocess.Popen([sys.executable, "-c", f"from fsbench import Archive; {archive!r}.fetch()"])
    while not stored() and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    process.wait()
    publisher.stall.set()
    assert list(stored()) == [".toy.partial/toy.archive"]
    publisher.offer(content).fetch()
    assert stored() == FILES


@pytest.mark.parametrize(
    "content",
    [zipped({"../out": b"x"}), tarred({"../out": b"x"}), tarred({"link": "..", "link/out": b"x"})],
    ids=["zip", "tar", "link"],
)
def test_an_archive_cant_write_outside_its_folder(tmp_path, content):
    with pytest.raises(FsbenchError, match="outside the destination"):
        unpack(write(tmp_path / "archive", content), tmp_path / "inside")
    assert not (tmp_path / "out").exists()


def test_downloads_can_be_switched_off(publisher):
    token = downloads_allowed.set(False)
    with pytest.raises(NotDownloadedError):
        publisher.offer(zipped(FILES)).fetch()
    downloads_allowed.reset(token)
    assert publisher.requests == 0


def test_only_the_download_command_downloads(publisher, cli, monkeypatch):
    archive = publisher.offer(zipped(FILES))

    class Toy(fsbench.Dataset):
        def load(self):
            return {"test": Split(sorted(archive.fetch().glob("*/*")), ["a", "b"])}

    monkeypatch.setattr("fsbench.registry.index.installed", lambda: fsbench.registry.index.EntryPoints())
    fsbench.register(Toy)
    try:
        assert "toy  can be downloaded" in cli("data").output
        assert "Run `fsbench data download toy`" in cli("data", "inspect", "toy").output
        assert publisher.requests == 0
        assert cli("data", "download", "--all").output == "toy: 2 images, present\n"
        assert "toy  present" in cli("data").output
    finally:
        fsbench.unregister(Toy)
