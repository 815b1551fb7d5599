import hashlib
import os
import time

import pytest

from dataset_files import write
from fsbench import FsbenchError
from fsbench.cache import contents
from fsbench.cache.contents import file_digests
from fsbench.files import cache_folder


@pytest.fixture
def files(tmp_path):
    return [write(tmp_path / name, name) for name in ("a/1", "a/2", "b/3", "b/4")]


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read. Every file counts as settled, and as worth a note."""
    names, read = [], contents.sha256_of
    monkeypatch.setattr(contents, "sha256_of", lambda path: names.append(os.path.basename(path)) or read(path))
    monkeypatch.setattr(contents, "SETTLED_NS", -(10**9))
    monkeypatch.setattr(contents, "WORTH_REMEMBERING_BYTES", 1)
    return names


def true_digests(files):
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def test_untouched_files_are_read_once_in_any_order_and_selection(files, reads):
    for some in (files[::2], files[1::2], files[::-1]):
        assert file_digests(some) == true_digests(some)
    assert sorted(reads) == ["1", "2", "3", "4"]


def test_an_edit_that_keeps_the_size_and_the_modification_time_is_noticed(files, reads):
    file_digests(files)
    before = files[1].stat()
    while files[1].stat().st_ctime_ns == before.st_ctime_ns:  # The clock's ticks may be coarse.
        files[1].write_text("new")
        os.utime(files[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file_digests(files) == true_digests(files)
    assert reads[4:] == ["2"]


def test_swapped_files_and_a_link_that_points_elsewhere_are_noticed(files, reads, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(files[2])
    file_digests([*files, link])
    for source, target in [(files[0], tmp_path / "aside"), (files[1], files[0]), (tmp_path / "aside", files[1])]:
        source.rename(target)
    link.unlink()
    link.symlink_to(files[3])
    assert file_digests([*files, link]) == true_digests([*files, link])


def test_a_file_that_has_just_changed_is_not_remembered(files, reads, monkeypatch):
    monkeypatch.setattr(contents, "SETTLED_NS", time.time_ns() - files[0].stat().st_ctime_ns + 10**12)
    file_digests(files)
    file_digests(files)
    assert len(reads) == 8


@pytest.mark.parametrize(
    "damage", [lambda notes, digest: notes[:50], lambda notes, digest: notes.replace(digest, bytes(32))]
)
def test_damaged_notes_are_let_go(files, reads, damage):
    expected = file_digests(files)
    (notes,) = (cache_folder() / "digests").iterdir()
    notes.write_bytes(damage(notes.read_bytes(), bytes.fromhex(expected[0])))
    assert file_digests(files) == expected
    assert len(reads) == 8


def test_a_cache_that_cant_be_written_only_costs_time(files, reads, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(files[0]))
    assert file_digests(files) == true_digests(files)


def test_missing_files_and_folders_are_named(tmp_path):
    assert file_digests([]) == []
    with pytest.raises(FsbenchError, match=r"can't read .*absent"):
        file_digests([tmp_path / "absent"])
    with pytest.raises(FsbenchError, match="not a plain file"):
        file_digests([tmp_path])
