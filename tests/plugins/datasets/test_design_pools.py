import json

import pytest

from dataset_files import contents, write, write_images
from fsbench import FsbenchError
from fsbench_plugins.datasets.imagenet_6k import ImageNet6k
from fsbench_plugins.datasets.imagenet_low_shot import ImageNetLowShot

TENCH = "n01440764"  # It is in ImageNet-1k.
A, B, C, D = (f"n0000000{number}" for number in range(4))


def test_the_pool_is_the_largest_classes_outside_imagenet_1k(tmp_path):
    sizes = {TENCH: 5, A: 1, B: 4, C: 2, D: 3}
    write_images(tmp_path, *(f"{wnid}/{number}.JPEG" for wnid, size in sizes.items() for number in range(size)))
    assert list(contents(ImageNet6k(path=tmp_path, classes=3))["train"]) == [B, C, D]
    with pytest.raises(FsbenchError, match="4 classes outside ImageNet-1k, not 6,000"):
        ImageNet6k(path=tmp_path).load()
    with pytest.raises(FsbenchError, match=r"needs .*is_a"):
        ImageNet6k(path=tmp_path, classes=3, without=["bird"]).load()

    write(tmp_path / "wordnet.is_a.txt", f"bird finch\nfinch {B}\nfish {C}\n")
    assert list(contents(ImageNet6k(path=tmp_path, classes=3, without=["bird"]))["train"]) == [C, D]
    with pytest.raises(FsbenchError, match="'brid' is not a WordNet id"):
        ImageNet6k(path=tmp_path, classes=3, without=["brid"]).load()


def test_low_shot_takes_its_novel_classes_from_the_validation_images(tmp_path):
    write_images(tmp_path, *(f"{part}/{wnid}/{part}.JPEG" for part in ("train", "val") for wnid in (A, B, C)))
    with pytest.raises(FsbenchError, match=r"no label_idx\.json"):
        ImageNetLowShot(path=tmp_path).load()
    lists = {"label_names": [C, A, B], "base_classes": [0], "novel_classes_1": [1], "novel_classes_2": [2]}
    write(tmp_path / "label_idx.json", json.dumps(lists))
    expected = {"train": {C: ["train.JPEG"]}, "val": {A: ["val.JPEG"]}, "test": {B: ["val.JPEG"]}}
    assert contents(ImageNetLowShot(path=tmp_path)) == expected
    write(tmp_path / "label_idx.json", json.dumps(lists | {"base_classes": [3]}))
    with pytest.raises(FsbenchError, match="must hold `label_names`"):
        ImageNetLowShot(path=tmp_path).load()
