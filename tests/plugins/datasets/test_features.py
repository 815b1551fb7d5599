import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

from dataset_files import layouts, opened, write, write_pickle
from fsbench import FsbenchError, Split
from fsbench.data.pool import open_pool
from fsbench_plugins.datasets.features import Features

# Small whole numbers, which every type holds exactly. There are enough rows for several pieces.
X = np.random.default_rng(0).integers(0, 100, (1100, 6)).astype(np.float32)
Y = np.arange(len(X)) % 5
FRAME = pd.DataFrame({"embedding": list(X), "class_name": Y.astype(str)})
WRITERS = {
    "plain.npz": lambda path: np.savez(path, features=X[::-1], labels=Y[::-1]),
    "columns.npz": lambda path: np.savez_compressed(path, X=np.asfortranarray(X, ">f8"), y=Y[:, None]),
    "bytes.npz": lambda path: np.savez(path, embeddings=X.astype(np.uint8), labels=Y.astype(float)),
    "pandas.npz": lambda path: np.savez(path, features=FRAME.embedding, labels=FRAME.class_name.to_numpy(object)),
    "bf16.safetensors": lambda path: save_file(
        {"features": torch.tensor(X).bfloat16(), "labels": torch.tensor(Y)}, path
    ),
    "easyfsl.parquet.gzip": lambda path: FRAME.to_parquet(path, compression="gzip"),
    "easyfsl.pickle": lambda path: write_pickle(path, {label: X[label == Y] for label in range(5)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(tmp_path, name, monkeypatch):
    monkeypatch.setattr("fsbench_plugins.datasets.readers.npz.PIECE_BYTES", 5000)
    WRITERS[name](tmp_path / name)
    pool, expected = opened(Features(path=tmp_path / name))["test"], open_pool(Split(X, Y))
    assert pool.layout == expected.layout
    np.testing.assert_array_equal(pool.items[pool.order], X[expected.order])


def test_names_splits_and_a_changed_file(tmp_path):
    np.savez(tmp_path / "test.npz", features=X[:2], labels=["a", "a"], names=["2.png", "1.png"])
    np.savez(tmp_path / "train.npz", features=X, labels=Y)
    dataset = Features(path=tmp_path / "test.npz", train=tmp_path / "train.npz")
    assert opened(dataset)["test"].order.tolist() == [1, 0]
    before = layouts(dataset)
    np.savez(tmp_path / "train.npz", features=X + 1, labels=Y)
    assert [layouts(dataset)[split] == before[split] for split in ("train", "test")] == [False, True]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": X, "arr_1": Y}, "holds arr_0, arr_1, not `features` and `labels`"),
        ({"features": X, "labels": Y[:-1]}, "1100 items but 1099 labels"),
        ({"features": X[:-1], "labels": Y}, "1099 items but 1100 labels"),
        ({"features": X, "labels": np.eye(5)[Y]}, "one-hot"),
        ({"features": X[:, 0], "labels": Y}, "float32 with 1 axes"),
        ({"features": X[:0], "labels": Y[:0]}, "has the shape"),
        ({"features": X.astype(str), "labels": Y}, "Give numbers"),
        ({"features": np.array([X[0], X[1, :2]], object), "labels": Y[:2]}, "differ in length"),
        ({"features": np.where(np.arange(1100)[:, None] == 1000, np.nan, X), "labels": Y}, "row 1000 .* NaN"),
        ({"features": X[:1], "labels": np.array([print])}, "asks for builtins.print"),
    ],
)
def test_bad_arrays_are_explained(tmp_path, arrays, message, monkeypatch):
    monkeypatch.setattr("fsbench_plugins.datasets.readers.npz.PIECE_BYTES", 5000)
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(FsbenchError, match=rf"bad\.npz: .*{message}"):
        Features(path=tmp_path / "bad.npz").load()


@pytest.mark.parametrize("name", ["x.npz", "x.safetensors", "x.parquet", "x.pkl", "x.pt"])
def test_files_that_are_damaged_or_missing_are_named(tmp_path, name):
    with pytest.raises(FsbenchError, match=f"{name} doesn't exist"):
        Features(path=tmp_path / name).load()
    with pytest.raises(FsbenchError, match=name):
        Features(path=write(tmp_path / name, "nonsense")).load()


def test_a_file_that_mixes_splits_is_refused(tmp_path):
    splits = np.where(Y < 3, "train", "test")
    np.savez(tmp_path / "all.npz", features=X, labels=Y, split=splits)
    FRAME.assign(Split=splits).to_parquet(tmp_path / "all.parquet")
    for name in ("all.npz", "all.parquet"):
        with pytest.raises(FsbenchError, match="divides it into test, train"):
            Features(path=tmp_path / name).load()


def test_class_names_are_not_taken_for_file_names_and_widths_must_agree(tmp_path):
    np.savez(tmp_path / "test.npz", features=X, labels=Y, names=list("abcde"))
    np.savez(tmp_path / "train.npz", features=X[:, :4], labels=Y + 5)
    assert opened(Features(path=tmp_path / "test.npz"))["test"].layout == open_pool(Split(X, Y)).layout
    with pytest.raises(FsbenchError, match="sizes 4 and 6"):
        Features(path=tmp_path / "test.npz", train=tmp_path / "train.npz").load()
