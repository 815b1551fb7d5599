"""The official boards take hours to make. Nothing that runs unasked may train their rows again."""

import re

import pytest

from fsbench.records.shelf import Shelf
from fsbench.submissions.admission import open_benchmarks
from fsbench.suite.choice import Choice
from fsbench.suite.model import read_suite
from fsbench.weights import load_weights
from submitting import ROOT

SUITE = read_suite(ROOT / "benchmarks.yaml")


@pytest.mark.parametrize("name", open_benchmarks(SUITE))
def test_an_open_benchmark_is_pinned_to_its_board_and_its_backbone_needs_no_training(name):
    benchmark = SUITE.benchmarks[name]
    assert Shelf(benchmark.folder, name).layout_path(benchmark.submissions.fingerprint).exists()
    choice = SUITE.backbones.named[benchmark.submissions.backbone]
    assert isinstance(choice, Choice)
    if (backbone := choice.create()).weights:
        load_weights(backbone.build(benchmark.dataset.create().preprocessing), backbone.weights)


def test_the_default_run_leaves_the_official_folder_alone():
    assert ROOT / "leaderboard" not in {benchmark.folder for benchmark in SUITE.select()}


def test_automation_runs_no_benchmark():
    text = "".join(path.read_text() for path in [*ROOT.glob(".github/workflows/*"), ROOT / ".ci/run"])
    assert set(re.findall(r"fsbench (\w+)", text)) == {"verify", "attest", "leaderboard"}
