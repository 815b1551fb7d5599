import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_files import write_images
from fsbench import FsbenchError, Split
from fsbench.data.pool import open_pool, open_pools

ROWS = st.lists(st.tuples(st.text("aBé1", max_size=2), st.text("xY", max_size=2), st.binary(max_size=2), st.booleans()))
FEATURES = np.arange(8, dtype=np.float32).reshape(4, 2)


def pool_of(rows):
    labels, names, items, flags = map(list, zip(*rows, strict=True))
    return open_pool(Split(items, labels, names=names, held_out=flags))


@given(ROWS.filter(bool), st.randoms())
def test_order_and_fingerprint_ignore_the_order_given(rows, random):
    shuffled = random.sample(rows, len(rows))
    pool = pool_of(shuffled)
    expected = sorted(rows, key=lambda row: (row[0], row[1], hashlib.sha256(row[2]).hexdigest(), row[3]))
    assert [shuffled[item] for item in pool.order] == expected
    assert pool.layout == pool_of(rows).layout
    assert pool.digests.tobytes() == b"".join(hashlib.sha256(row[2]).digest() for row in shuffled)


@pytest.mark.parametrize("changed", [("b", "x", b"1", False), ("a", "x", b"3", False), ("a", "x", b"1", True)])
def test_a_label_an_image_and_a_held_out_flag_each_change_the_fingerprint(changed):
    other = ("a", "y", b"2", False)
    assert pool_of([changed, other]).layout.fingerprint != pool_of([("a", "x", b"1", False), other]).layout.fingerprint


def test_files_and_their_bytes_have_one_fingerprint(tmp_path):
    files = sorted(write_images(tmp_path, "1.png", "2.png").iterdir())
    as_bytes = Split([file.read_bytes() for file in files], [0, 0], names=["1.png", "2.png"])
    assert open_pool(Split(files, [0, 0])).layout == open_pool(as_bytes).layout


@pytest.mark.parametrize(
    "labels",
    [
        [1.0, 1.0, 2.0, 2.0],
        np.array([[1], [1], [2], [2]]),
        np.array(["1", 1, b"2", np.int8(2)], object),
        np.array([b"1", b"1", b"2", b"2"]),
    ],
)
def test_labels_may_be_spelled_in_many_ways(labels):
    assert open_pool(Split(FEATURES, labels)).layout == open_pool(Split(FEATURES, [1, 1, 2, 2])).layout


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ({"test": Split(FEATURES, np.eye(4))}, "one-hot"),
        ({"test": Split(FEATURES, [1, 1, 2, float("nan")])}, "#3 is nan"),
        ({"test": Split(FEATURES, "aabb")}, "a single value"),
        ({"test": Split(FEATURES, [1, 2])}, "4 items but 2 labels"),
        ({"test": Split(FEATURES, [1] * 4, held_out=[True])}, "4 items but 1 held-out"),
        ({"test": Split([], [])}, "test split: it is empty"),
        ({"tset": Split(FEATURES, [1] * 4)}, "Did you mean 'test'"),
        (dict.fromkeys(["train", "test"], Split(FEATURES, [0] * 4)), "overlap in 1 classes.*numbers its classes anew"),
    ],
)
def test_bad_splits_are_explained(splits, message):
    with pytest.raises(FsbenchError, match=message):
        open_pools(splits)


def test_an_image_that_changes_during_a_run_is_named(tmp_path):
    pool = open_pool(Split(sorted(write_images(tmp_path, "1.png", "2.png").iterdir()), [0, 0]))
    pool.check_unchanged()
    (tmp_path / "2.png").write_bytes(b"other")
    with pytest.raises(FsbenchError, match=r"2\.png changed during the run"):
        pool.check_unchanged()
