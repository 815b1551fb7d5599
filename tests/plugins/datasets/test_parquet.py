import pytest

from dataset_files import contents, held_out, layouts, opened, write, write_images, write_parquet
from fsbench import FsbenchError
from fsbench_plugins.datasets.folder import Folder
from fsbench_plugins.datasets.parquet import Parquet

CLASSES = ["cat", "ant", "bee"]


def test_splits_by_class_are_kept_and_equal_the_same_images_in_folders(tmp_path):
    write_parquet(tmp_path / "hub/data/train-00000-of-00002.parquet", ["2.png"], [0], CLASSES)
    write_parquet(tmp_path / "hub/data/train-00001-of-00002.parquet", ["1.png", "3.png"], [0, 1], CLASSES)
    write_parquet(tmp_path / "hub/data/validation-00000-of-00001.parquet", ["4.png"], [2], CLASSES)
    write_images(tmp_path / "files", "train/cat/1.png", "train/cat/2.png", "train/ant/3.png", "val/bee/4.png")
    assert layouts(Parquet(path=tmp_path / "hub")) == layouts(Folder(path=tmp_path / "files"))


def test_splits_by_image_are_joined_and_can_be_divided_by_class(tmp_path):
    write_parquet(tmp_path / "default/train/0000.parquet", ["1", "2", "3"], [0, 1, 2], CLASSES)
    write_parquet(tmp_path / "default/test/0000.parquet", ["4", "5"], [0, 1], CLASSES)
    classes = {"ant": ["2", "5"], "bee": ["3"], "cat": ["1", "4"]}
    assert contents(Parquet(path=tmp_path)) == {"test": classes}
    assert held_out(opened(Parquet(path=tmp_path))["test"]) == {"4", "5"}
    divided = contents(Parquet(path=tmp_path, split=[1, 1, 1]))
    assert divided["train"] | divided["val"] | divided["test"] == classes


def test_numbers_that_may_start_again_are_not_taken_for_the_same_classes(tmp_path):
    write_parquet(tmp_path / "train.parquet", ["1", "2"], [0, 1])
    write_parquet(tmp_path / "test.parquet", ["3"], [0])
    with pytest.raises(FsbenchError, match="overlap"):
        Parquet(path=tmp_path).load()


def test_columns_can_be_chosen(tmp_path):
    file = write_parquet(tmp_path / "birds.parquet", ["1"], ["owl"], columns=("scan", "kind"))
    with pytest.raises(FsbenchError, match="no column 'label', only scan, kind"):
        Parquet(path=file).load()
    assert contents(Parquet(path=file, image_column="scan", label_column="kind")) == {"test": {"owl": ["1"]}}


@pytest.mark.parametrize(
    ("name", "labels", "message"),
    [
        ("test.parquet", [1, 2], "overlap in 1 classes"),
        ("test.parquet", [-1, -1], "unlabelled images"),
        ("test.parquet", [2, None], "empty cells"),
        ("test-00000-of-00002.parquet", [2, 2], "one of 2 files, but there are 1"),
        ("extra.parquet", [2, 2], "in none of train, val and test"),
        ("other/train.parquet", [0, 1], "hold the same split"),
    ],
)
def test_mistakes_are_named(tmp_path, name, labels, message):
    write_parquet(tmp_path / "train.parquet", ["1", "2"], [0, 1], CLASSES)
    write_parquet(tmp_path / name, ["3", "4"], labels, CLASSES)
    with pytest.raises(FsbenchError, match=message):
        Parquet(path=tmp_path).load()


def test_a_pointer_in_place_of_the_file_is_named(tmp_path):
    with pytest.raises(FsbenchError, match="Git LFS pointer"):
        Parquet(path=write(tmp_path / "test.parquet", "version 1\noid sha256:00\nsize 9\n")).load()
