import os
from collections import defaultdict

import numpy as np
import pytest

from dataset_files import write, write_pickle
from fsbench import FsbenchError, read_pickle


class Call:
    def __init__(self, function, *arguments):
        self.recipe = function, arguments

    def __reduce__(self):
        return self.recipe


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_is_read(tmp_path, protocol):
    value = {"a": np.arange(6, dtype=np.uint8).reshape(2, 3), "b": defaultdict(list, x=[np.int64(1), "é", b"\xff"])}
    np.testing.assert_equal(read_pickle(write_pickle(tmp_path / "p", value, protocol)), value)


def test_python_2_arrays_are_read(tmp_path):
    empty = b"\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
    dtype = b"cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
    file = write(tmp_path / "p", empty + b"(K\x01K\x02\x85" + dtype + b"\x89U\x02\x01\xfetb.")
    assert read_pickle(file).tolist() == [1, 254]


def test_nothing_else_is_run(tmp_path):
    with pytest.raises(FsbenchError, match=r"asks for \w+\.mkdir"):
        read_pickle(write_pickle(tmp_path / "p", Call(os.mkdir, str(tmp_path / "made"))))
    assert not (tmp_path / "made").exists()
    with pytest.raises(FsbenchError, match="can't read"):
        read_pickle(write_pickle(tmp_path / "p", Call(np.ndarray, (1,))))


def test_a_pickle_that_is_cut_short_is_named(tmp_path):
    file = write_pickle(tmp_path / "pack.pkl", np.zeros(100))
    with pytest.raises(FsbenchError, match=r"can't read .*pack\.pkl"):
        read_pickle(write(file, file.read_bytes()[:-50]))
