import numpy as np
import pytest

from dataset_files import held_out, layouts, opened, pixels, write_images, write_parquet, write_pickle
from fsbench import FsbenchError, data_folder
from fsbench.errors import NotDownloadedError
from fsbench_plugins.datasets.cifar import FC100, Cifar10, Cifar100, CifarFS

NAMED = sorted({name for split in (FC100, CifarFS) for name in f"{split.val} {split.test}".split()})
CLASSES = [*NAMED, *(f"other{number}" for number in range(100 - len(NAMED)))]


@pytest.fixture(autouse=True)
def two_images_a_class(monkeypatch):
    for dataset in (FC100, CifarFS, Cifar100):
        monkeypatch.setattr(dataset, "sizes", {s: (n, images // 300) for s, (n, images) in dataset.sizes.items()})


def batch(name, labels, key):
    names = [f"{name}{label}.png" for label in labels]
    planes = np.array([pixels(each, 32).transpose(2, 0, 1).ravel() for each in names])
    return {"data": planes, "filenames": names, key: list(labels)}


def write_release(root, labels=range(100)):
    write_pickle(root / "meta", {"fine_label_names": CLASSES})
    for name in ("train", "test"):
        write_pickle(root / name, batch(name, labels, "fine_labels"))
    return root


@pytest.mark.parametrize(("dataset", "tested"), [(FC100, {"whale", "bee", "fox", "man"}), (CifarFS, {"bed", "worm"})])
def test_few_shot_splits_ignore_the_order_of_the_rows(tmp_path, dataset, tested):
    write_release(data_folder() / "cifar-100-python")
    found = layouts(dataset())
    assert tested <= set(found["test"].classes)
    assert found == layouts(dataset(path=write_release(tmp_path, range(99, -1, -1))))


def test_cifar100_has_the_right_pixels_and_holds_out_the_test_images(tmp_path):
    pool = opened(Cifar100(path=write_release(tmp_path / "cifar-100-python").parent))["test"]
    assert held_out(pool) == {f"test{label}.png" for label in range(100)}
    np.testing.assert_array_equal(pool.items[pool.order[7]], pixels(pool.name(7), 32))
    divided = layouts(Cifar100(path=tmp_path, split=[5, 2, 3]))
    assert [len(layout.classes) for layout in divided.values()] == [50, 20, 30]


def test_cifar10_reads_all_its_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(Cifar10, "sizes", {"test": (10, 60)})
    write_pickle(tmp_path / "batches.meta", {"label_names": CLASSES[:10]})
    for name in [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]:
        write_pickle(tmp_path / name, batch(name, range(10), "labels"))
    assert held_out(opened(Cifar10(path=tmp_path))["test"]) == {f"test_batch{label}.png" for label in range(10)}
    (tmp_path / "data_batch_3").unlink()
    with pytest.raises(FsbenchError, match=r"can't read .*data_batch_3"):
        Cifar10(path=tmp_path).load()


def test_class_folders_and_parquet_agree(tmp_path):
    for part in ("train", "test"):
        names = [f"{part}{label}.png" for label in range(100)]
        write_images(tmp_path / "files/data", *(f"{c}/{name}" for c, name in zip(CLASSES, names, strict=True)))
        write_parquet(tmp_path / f"hub/{part}.parquet", names, list(range(100)), CLASSES, ("img", "fine_label"))
    assert layouts(CifarFS(path=tmp_path / "files")) == layouts(CifarFS(path=tmp_path / "hub"))


def test_each_split_reads_its_own_packs(tmp_path):
    for prefix, dataset in {"FC100": FC100, "CIFAR_FS": CifarFS}.items():
        for split, (classes, images) in dataset.sizes.items():
            record = {"data": np.zeros((images, 4, 4, 3), np.uint8), "labels": list(range(classes)) * 2}
            write_pickle(tmp_path / f"{prefix}_{split}.pickle", record)
    assert [len(opened(dataset(path=tmp_path))["train"]) for dataset in (FC100, CifarFS)] == [120, 128]


def test_a_copy_that_is_absent_or_lacks_a_class_is_refused(tmp_path):
    with pytest.raises(NotDownloadedError):
        FC100().load()
    with pytest.raises(FsbenchError, match="198 images in 99 classes, not 200 in 100"):
        Cifar100(path=write_release(tmp_path, range(99))).load()
