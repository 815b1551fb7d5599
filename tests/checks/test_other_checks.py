"""The checks of backbones and datasets, each proved by a plugin with that fault; the command; the pytest helper."""

import itertools
from typing import ClassVar

import numpy as np
import pytest
import torch
from torch import nn

from fsbench import Archive, Backbone, Dataset, FsbenchError, Preprocessing, Split
from fsbench.checks import check
from fsbench.testing import assert_contract, registered
from samples import blobs, pictures


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(3, 4, 3, stride=4), nn.BatchNorm2d(4))

    def feature_maps(self, images):
        return self.layers(images)

    def forward(self, images):
        return self.layers(images).flatten(1)


class GivesAPair(Net):
    def forward(self, images):
        return super().forward(images), None


class Overflows(Net):
    def forward(self, images):
        return super().forward(images).mul(1e3).exp()


class Blind(Net):
    def forward(self, images):
        return super().forward(0 * images)


class AlwaysDropsOut(Net):
    def forward(self, images):
        return nn.functional.dropout(super().forward(images))


class IgnoresTheSeed(Net):
    builds = itertools.count()

    def __init__(self):
        super().__init__()
        nn.init.constant_(self.layers[1].bias, next(self.builds))


class RectifiesItsInput(Net):
    def forward(self, images):
        return super().forward(images.relu_())


class StaysInTraining(Net):
    def train(self, mode=True):
        return super().train(True)


class FlatMaps(Net):
    def feature_maps(self, images):
        return self(images)


class HidesATensor(Net):
    def __init__(self):
        super().__init__()
        self.scales = torch.rand(256)

    def forward(self, images):
        return super().forward(images) * self.scales


class Detaches(Net):
    def forward(self, images):
        return super().forward(images).detach()


class Wraps(Backbone):
    module_class: type = Net

    def build(self, preprocessing):
        return self.module_class()


BACKBONE_FAULTS = {
    GivesAPair: "output",
    Overflows: "output",
    Blind: "output",
    AlwaysDropsOut: "repeatable",
    IgnoresTheSeed: "repeatable",
    RectifiesItsInput: "inputs unchanged",
    StaysInTraining: "batching",
    FlatMaps: "feature maps",
    HidesATensor: "saved weights",
    Detaches: "gradients",
}


@pytest.mark.parametrize("faulty", BACKBONE_FAULTS, ids=lambda faulty: faulty.__name__)
def test_a_backbones_fault_fails_its_check(faulty):
    assert check(Wraps(module_class=faulty)).failures[0].check == BACKBONE_FAULTS[faulty]


@pytest.mark.parametrize("backbone", [Wraps, Net()], ids=["plugin", "module"])
def test_an_honest_backbone_passes_every_check(backbone):
    outcomes = {(outcome.check, outcome.status) for outcome in check(backbone).outcomes}
    assert outcomes == {(name, "passed") for name in BACKBONE_FAULTS.values()}


def test_a_backbone_that_downloads_is_built_only_on_request():
    class Fetches(Wraps):
        downloads: ClassVar[bool] = True

    assert {outcome.status for outcome in check(Fetches).outcomes} == {"blocked"}
    assert check(Fetches, download=True).passed


class Sound(Dataset):
    def load(self):
        return {"train": Split(*pictures(first=10)), "test": Split(*pictures())}


class MisnamesAnAugmentation(Sound):
    augment = ("flips",)


class HasTwoMeans(Sound):
    preprocessing = Preprocessing(mean=(0.5, 0.5))


class SharesClasses(Dataset):
    def load(self):
        return {"train": Split(*pictures(noise=50)), "test": Split(*pictures())}


class HasOneClass(Dataset):
    def load(self):
        return {"test": Split(*pictures(classes=1))}


class MixesWidths(Dataset):
    def load(self):
        features, labels = blobs(dimensions=8)
        return {"train": Split(features, labels + 100), "test": Split(*blobs())}


class SubsamplesAtRandom(Dataset):
    def load(self):
        (images, labels), kept = pictures(), np.random.permutation(72)[:60]
        return {"test": Split(images[kept], labels[kept])}


class Relabels(Dataset):
    def load(self):
        images, labels = pictures()
        return {"train": Split(images, labels + 10), "test": Split(images, labels)}


class HoldsWebPages(Dataset):
    def load(self):
        return {"test": Split([b"<html>404", b"<html>503"], ["a", "b"])}


DATASET_FAULTS = {
    MisnamesAnAugmentation: "declarations",
    HasTwoMeans: "declarations",
    SharesClasses: "splits",
    HasOneClass: "splits",
    MixesWidths: "splits",
    SubsamplesAtRandom: "repeatable",
    Relabels: "no shared images",
    HoldsWebPages: "readable images",
}


@pytest.mark.parametrize("faulty", DATASET_FAULTS, ids=lambda faulty: faulty.__name__)
def test_a_datasets_fault_fails_its_check_and_no_other(faulty):
    assert [outcome.check for outcome in check(faulty).failures] == [DATASET_FAULTS[faulty]]


def test_an_honest_dataset_passes_every_check():
    outcomes = {(outcome.check, outcome.status) for outcome in check(Sound).outcomes}
    assert outcomes == {(name, "passed") for name in DATASET_FAULTS.values()}


def test_an_absent_dataset_is_neither_passed_nor_failed(tmp_path):
    class Remote(Dataset):
        def load(self):
            Archive((tmp_path / "absent.zip").as_uri(), "md5:0", "remote").fetch()

    report = check(Remote)
    assert not report.passed and not report.failures
    with pytest.raises(pytest.skip.Exception, match="remote is not in"):
        assert_contract(Remote)
    assert "can't download" in check(Remote, download=True).failures[0].detail


def test_a_wrong_path_is_a_failure(tmp_path):
    assert check({"name": "cub", "path": tmp_path / "absent"}).failures


def test_the_helper_fails_with_the_report():
    assert_contract(Sound)
    with pytest.raises(AssertionError, match="failed  no shared images: 72 images are in both"):
        assert_contract(Relabels)


def test_the_helper_lists_a_packages_plugins():
    assert {("method", "protonet"), ("backbone", "conv4"), ("dataset", "digits")} <= set(registered("fsbench"))
    with pytest.raises(FsbenchError, match="registers no plugin"):
        registered("absent")


MINE = """
import fsbench

class Mine(fsbench.Method):
    leak: float = 0
    powers: list[int] = (1,)

    def predict(self, episodes):
        queries = episodes.queries - self.leak * episodes.queries.mean(1, keepdim=True)
        return sum(queries**power for power in self.powers) @ episodes.prototypes.mT
"""


def test_the_command_takes_a_name_and_parameters(cli, project):
    (project / "mine.py").write_text(MINE)
    assert cli("check", "mine", "--plugins", "mine.py", "powers=[1, 2]").exit_code == 0
    result = cli("check", "mine", "--plugins", "mine.py", "leak=1e-1")
    assert result.exit_code == 1
    assert "failed  inductive" in result.stdout and "passed  batching" in result.stdout


def test_the_command_takes_a_file(cli, project):
    (project / "mine.py").write_text(MINE + "\nclass Broken(Mine):\n    def predict(self, episodes):\n        1 / 0\n")
    result = cli("check", "mine.py")
    assert result.exit_code == 1
    assert "method 'mine'" in result.stdout and "method 'broken'" in result.stdout
    assert "ZeroDivisionError: division by zero (at mine.py:14)" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["protonett"], "Did you mean 'protonet'?"),
        (["protonet", "normalise=true"], "Did you mean 'normalize'?"),
        (["protonet", "normalize"], "PARAMETER=VALUE"),
        (["protonet", "normalize=[1"], "not valid YAML"),
        (["protonet", "normalize=true", "normalize=false"], "twice"),
        (["protonet", "--kind", "dataset"], "no dataset is named"),
        (["features"], "`path` is missing"),
        (["empty.py"], "defines no plugin"),
        (["absent.py"], "doesn't exist"),
    ],
)
def test_the_command_explains_bad_input(cli, project, arguments, words):
    (project / "empty.py").touch()
    result = cli("check", *arguments)
    assert result.exit_code == 1 and words in result.stderr
