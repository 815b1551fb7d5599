import shutil
from pathlib import Path

import numpy as np
import pytest

from fsbench import FsbenchError
from fsbench.data import arrays

VALUES = np.arange(60, dtype=np.float32).reshape(10, 2, 3)


def test_rows_written_in_any_order_make_an_npy_file(tmp_path):
    with arrays.writing_rows(tmp_path / "a.npy", VALUES.shape, np.float32) as rows:
        for row in np.random.default_rng(0).permutation(10):
            rows[row] = np.asfortranarray(VALUES[row])
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), VALUES)


@pytest.mark.parametrize("small_bytes", [0, 2**20])
def test_changing_what_was_read_leaves_the_file_alone(tmp_path, monkeypatch, small_bytes):
    monkeypatch.setattr(arrays, "SMALL_BYTES", small_bytes)
    arrays.write_batches(path := tmp_path / "a.npy", [VALUES[:4], VALUES[4:9], VALUES[9:]], 10)
    reader = arrays.RowReader(path)
    arrays.load_private(path)[:] = 0
    reader[2:5][:] = 0
    np.testing.assert_array_equal(reader[[7, 2]], VALUES[[7, 2]])
    np.testing.assert_array_equal(arrays.load_private(path), VALUES)


def test_an_array_larger_than_the_disk_is_refused_at_once(tmp_path):
    with pytest.raises(FsbenchError, match=r"no room for .* GB of images.*FSBENCH_CACHE"):
        arrays.writing_rows(tmp_path / "images.npy", (2 * shutil.disk_usage(tmp_path).total,), np.uint8).__enter__()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_up_is_a_clean_error(tmp_path):
    (tmp_path / "features.npy").symlink_to("/dev/full")
    with pytest.raises(FsbenchError, match="no room"):
        arrays.write_batches(tmp_path / "features.npy", [VALUES], 10)
