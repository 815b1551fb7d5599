"""True labels can't reach an unsupervised method: under any other labels, it sees and learns exactly the same."""

import numpy as np
import pytest
import torch

import fsbench
from fsbench.files import cache_folder
from fsbench_plugins.methods.multi_similarity import MultiSimilarity
from fsbench_plugins.methods.roul import ROUL
from samples import picture_splits

CONV4 = {"name": "conv4", "size": 16, "width": 8}


class Spy(ROUL):
    """Writes down all that the harness gives it, outside the test classes."""

    clusters = 4
    batch_clusters = 3

    def saw(self, *values):
        with (cache_folder() / "seen").open("a") as file:
            print([value.tolist() if torch.is_tensor(value) else value for value in values], file=file)

    def build_head(self, shape, classes):
        self.saw(shape, classes)
        return super().build_head(shape, classes)

    def plan_epoch(self, encode_all):
        self.saw(encode_all())
        return super().plan_epoch(encode_all)

    def batch_loss(self, features, labels):
        self.saw(features, labels)
        return super().batch_loss(features, labels)

    def observe_base(self, features, labels):
        self.saw(features, labels)

    def predict(self, episodes):
        raise AssertionError("a checkpoint is being chosen on labelled episodes")


def relabelled(splits):
    """Other training and validation classes, and another number of them, on the same images."""
    rng = np.random.default_rng(0)
    labels = {"train": 100 + rng.permutation(72) % 4, "val": 200 + rng.permutation(72) % 8}
    return splits | {name: (splits[name][0], labels[name]) for name in labels}


def outcome(method, splits, recipe, folder, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(folder))
    entry = {"method": method, "backbone": CONV4, "train": {"steps": 6, "precision": "float32", **recipe}}
    if method is MultiSimilarity:
        entry["train"] |= {"steps": 1, "validation": {"episodes": 2}}
    suite = {"benchmarks": {"b": {"dataset": splits, "protocol": "retrieval", "entries": [entry]}}}
    fsbench.run(suite, device="cpu", progress=False)
    return [file.read_bytes() for file in sorted([*folder.glob("seen"), *folder.rglob("*.safetensors")])]


@pytest.mark.parametrize("recipe", [{}, {"frozen": True, "views": 2}], ids=["fine-tuned", "frozen"])
@pytest.mark.parametrize(("method", "is_blind"), [(Spy, True), (MultiSimilarity, False)])
def test_other_labels_change_nothing_unless_it_is_supervised(method, is_blind, recipe, tmp_path, monkeypatch):
    true, other = (
        outcome(method, splits, recipe, tmp_path / name, monkeypatch)
        for name, splits in (("true", picture_splits()), ("other", relabelled(picture_splits())))
    )
    assert len(true) == 2 + is_blind
    assert (true == other) is is_blind


class Both(ROUL, MultiSimilarity):
    pass


@pytest.mark.parametrize(
    ("method", "recipe", "message"),
    [
        (Spy, {"balanced": True}, "plans without labels, so `balanced`"),
        (Spy, {"validation": {"every": 1}}, "plans without labels, so `validation`"),
        (Spy, {"validate_on": "digits"}, "validate_on"),
        (Both, {}, "episodes are made of them"),
        (ROUL, {}, r"more clusters \(100\) than training images \(72\)"),
    ],
)
def test_what_cannot_work_without_labels_is_refused_before_any_work(method, recipe, message, tmp_path, monkeypatch):
    with pytest.raises(fsbench.FsbenchError, match=message):
        outcome(method, picture_splits(), recipe, tmp_path, monkeypatch)
    assert not (tmp_path / "decode").exists()
