import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_files import contents, held_out, layouts, opened, write, write_images
from fsbench import FsbenchError, Split
from fsbench_plugins.datasets.folder import Folder


def test_images_are_found_whatever_their_names_and_clutter_is_left(tmp_path):
    names = ["cafe\u0301 noir/a b.JPG", "cafe\u0301 noir/more/c.png", "train/download", "train/e.jpg_large"]
    write_images(tmp_path, *names)
    for clutter in ["README", "labels.bin", "train/._e.jpg", "train/Thumbs.db", "train/e.xml", "__MACOSX/train/e.jpg"]:
        write(tmp_path / clutter, "x")
    expected = {"café noir": ["a b.JPG", "c.png"], "train": ["download", "e.jpg_large"]}
    assert contents(Folder(path=tmp_path)) == {"test": expected}


@pytest.mark.parametrize("names", ["train val test", "Training Validation Testing", "base valid novel"])
def test_split_folders_have_their_usual_spellings(tmp_path, names):
    write_images(tmp_path, *(f"{name}/{number}/1.png" for number, name in enumerate(names.split())))
    write(tmp_path / "splits/train.txt", "x")
    assert contents(Folder(path=tmp_path)) == {
        "train": {"0": ["1.png"]},
        "val": {"1": ["1.png"]},
        "test": {"2": ["1.png"]},
    }


def test_the_user_says_what_nested_folders_are(tmp_path):
    write_images(tmp_path, "greek/alpha/1.png", "greek/beta/2.png")
    with pytest.raises(FsbenchError, match="greek are in 2 folders"):
        Folder(path=tmp_path).load()
    assert list(contents(Folder(path=tmp_path, nested="merge"))["test"]) == ["greek"]
    assert list(contents(Folder(path=tmp_path, nested="classes"))["test"]) == ["greek/alpha", "greek/beta"]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("train/a/2.heic", r"2\.heic is not in an image format"),
        ("train/a/2.jpg.part", r"2\.jpg\.part is not in an image format"),
        ("train/2.png", r"2\.png is in no class folder"),
        ("2.HEIC", r"2\.HEIC is in no class folder"),
        ("train/b/notes.txt", "class folder .*b holds no images"),
        ("extra/b/2.png", "extra holds images, but is not a split"),
        ("test/2.png", "test holds no class folders"),
        ("training/b/2.png", "both the train split"),
        ("test/a/2.png", r"train and test splits overlap in 1 classes, such as 'a'.*split: \["),
    ],
)
def test_nothing_is_passed_over_in_silence(tmp_path, extra, message):
    write(write_images(tmp_path, "train/a/1.png") / extra, "x")
    with pytest.raises(FsbenchError, match=message):
        Folder(path=tmp_path).load()


@pytest.mark.parametrize(("target", "message"), [("gone", "link is a broken link"), (".", "leads in a circle")])
def test_bad_links_are_named(tmp_path, target, message):
    (write_images(tmp_path, "a/1.png") / "a/link").symlink_to(target)
    with pytest.raises(FsbenchError, match=message):
        Folder(path=tmp_path).load()


def test_a_copy_that_is_split_by_image_can_be_joined(tmp_path):
    write_images(tmp_path, "train/a/1.png", "val/a/2.png", "test/a/3.png")
    (pool,) = opened(Folder(path=tmp_path, split=[0, 0, 1])).values()
    assert (len(pool), held_out(pool)) == (3, {"3.png"})


def test_the_seeded_split_is_the_documented_one(tmp_path):
    write_images(tmp_path, *(f"{letter}/1.png" for letter in "abcdefghij"))
    order = sorted("abcdefghij", key=lambda name: hashlib.sha256(f"7 {name}".encode()).digest())
    found = layouts(Folder(path=tmp_path, split=[0.5, 0.2, 0.3], seed=7))
    expected = {"train": order[:5], "val": order[5:7], "test": order[7:]}
    assert {split: list(found[split].classes) for split in found} == {s: sorted(c) for s, c in expected.items()}
    with pytest.raises(FsbenchError, match="leaves val none of the 10 classes"):
        Folder(path=tmp_path, split=[90, 1, 9]).load()


@given(st.integers(30, 200), st.tuples(*[st.integers(1, 9)] * 3), st.integers())
def test_a_seeded_split_gives_each_class_to_one_split_in_proportion(count, shares, seed):
    labels = list(map(str, range(count)))
    splits = Folder(path=".", split=shares, seed=seed).divided({"test": Split(labels, labels)})
    assert sorted(label for split in splits.values() for label in split.labels) == sorted(labels)
    for split, share in zip(splits.values(), shares, strict=True):
        assert abs(len(split.labels) - count * share / sum(shares)) < 1
