import importlib
import sys
import tracemalloc

import numpy as np
import pytest

from dataset_files import write
from fsbench import FsbenchError, Split, converted
from fsbench.data.pool import open_pool
from fsbench.files import cache_folder

READER = """
from fsbench import Split

def read(file, suffix=""):
    with file.with_name("reads").open("a") as log:
        log.write("x")
    for word in file.read_text().split():
        yield Split([(word + suffix).encode()], [word[0]])
"""


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Converts words.txt with reader.py as they now are. Gives the items, and how often the reader has run."""
    write(tmp_path / "words.txt", "ant bee bat")
    write(tmp_path / "word_reader.py", READER)
    monkeypatch.syspath_prepend(tmp_path)

    def run(**options):
        try:
            split = converted(importlib.import_module("word_reader").read, tmp_path / "words.txt", **options)
        finally:
            del sys.modules["word_reader"]
        return b" ".join(split.items), len((tmp_path / "reads").read_text())

    return run


def test_converts_again_just_when_the_content_the_options_or_the_code_change(convert, tmp_path):
    assert convert() == (b"ant bee bat", 1)
    write(tmp_path / "words.txt", "ant bee bat")
    assert convert() == (b"ant bee bat", 1)
    write(tmp_path / "words.txt", "ant bee cat")
    assert convert() == (b"ant bee cat", 2)
    assert convert(suffix="s") == (b"ants bees cats", 3)
    write(tmp_path / "word_reader.py", READER.replace("(word +", "(word.upper() +"))
    assert convert() == (b"ANT BEE CAT", 4)


def test_a_damaged_conversion_is_made_again(convert):
    convert()
    next(cache_folder().glob("convert/*/items.bin")).write_bytes(b"xxxxxxxxx")
    assert convert() == (b"ant bee bat", 2)


def arrays(file, dtype, shape=(3, 4, 4), pieces=3):
    for piece in range(pieces):
        yield Split(np.random.default_rng(piece).integers(0, 255, (2, *shape)).astype(dtype), [piece, 0])


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_stored_items_are_the_same_as_items_in_memory(tmp_path, dtype):
    pieces, stored = list(arrays(None, dtype)), converted(arrays, write(tmp_path / "any", "x"), dtype=dtype)
    items, rows = np.concatenate([piece.items for piece in pieces]), np.array([7, 0, 3, 11])
    for mine, reference in [(stored.items, items), ((stored.items + stored.items)[rows], items[rows % 6])]:
        ours, theirs = (open_pool(Split(each, range(len(each)))) for each in (mine, reference))
        assert ours.layout == theirs.layout
        assert ours.holds_features == theirs.holds_features
        np.testing.assert_array_equal(list(ours.items), theirs.items)


def test_memory_follows_a_piece_and_not_the_dataset(tmp_path):
    file = write(tmp_path / "any", "x")
    converted(arrays, file, dtype="uint8")  # Imports aren't to be counted.
    tracemalloc.start()
    pool = open_pool(converted(arrays, file, dtype="float32", shape=(2**15,), pieces=128))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pool.items.nbytes / 4


def rewriting(file):
    yield Split([file.read_bytes()], [0])
    file.write_text("later")


def failing(file):
    yield Split([b"first"], [0])
    raise KeyError("data")


def mixed(file):
    yield from arrays(file, "uint8")
    yield from arrays(file, "float32")


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (rewriting, "early", "changed while it was being read"),
        (failing, "x", "pack: it is damaged or in another format"),
        (mixed, "x", "differ in shape"),
        (failing, "\n<!DOCTYPE html><title>Quota exceeded</title>", "pack is a web page"),
    ],
)
def test_a_failure_is_explained_and_leaves_nothing(tmp_path, read, content, message):
    with pytest.raises(FsbenchError, match=message):
        converted(read, write(tmp_path / "pack", content))
    assert not list(cache_folder().glob("convert/*"))
