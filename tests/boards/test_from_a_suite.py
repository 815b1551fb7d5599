"""Boards of suites that are really run."""

import csv
import re
import shlex
import sys

import numpy as np
import pytest
import torch

import fsbench
from fsbench.records.shelf import Shelf
from samples import blobs, picture_splits

SUITE = """
benchmarks:
  mine:
    dataset: {name: features, path: feats.npz}
    protocol: {name: episodes, shots: 1, queries: 5, episodes: 50}
    entries:
      - protonet
      - {method: simpleshot, label: "=it's | $1"}
"""
OTHER = """  other:
    dataset: {name: features, path: feats.npz}
    protocol: {name: episodes, episodes: 50}
    entries: [protonet]
"""


@pytest.fixture
def suite(project, features_file):
    (project / "benchmarks.yaml").write_text(SUITE + OTHER)
    return project / "benchmarks.yaml"


def results(project):
    return list(csv.DictReader((project / "leaderboard/results.csv").read_text().splitlines()))


def test_a_boards_command_reproduces_its_row(cli, suite, project):
    cli("run", suite)
    before, page = results(project), (project / "leaderboard/mine.md").read_text()
    next(project.rglob("simpleshot-*.json")).unlink()
    assert "mine.md doesn't match the records" in cli("leaderboard", "--check").stderr
    assert cli(*shlex.split(re.findall("^fsbench (run .*)", page, re.MULTILINE)[1])).exit_code == 0
    assert results(project) == before and cli("leaderboard", "--check").exit_code == 0
    assert cli("compare", "protonet", "=it's | $1").stdout.startswith("mine, 5-way 1-shot, accuracy")


def test_a_new_label_needs_a_rebuild_and_no_run(cli, suite, project):
    cli("run", suite)
    suite.write_text(suite.read_text().replace("=it's | $1", "Renamed"))
    assert "listing.json doesn't match the suite file" in cli("leaderboard", "--check").stderr
    assert "Renamed" in cli("leaderboard").stdout and results(project)[1]["label"] == "Renamed"


def test_a_removed_benchmark_stays_until_it_is_pruned(cli, suite, project):
    (project / "theirs.yaml").write_text("benchmarks:\n" + OTHER.replace("other", "theirs"))
    cli("run", suite), cli("run", "theirs.yaml")
    (project / "leaderboard/README.md").write_text("Mine")
    suite.write_text(SUITE)
    assert "--prune" in cli("leaderboard").stdout and (project / "leaderboard/other.md").exists()
    assert "Deleted" in cli("leaderboard", "--prune").stdout
    assert not list(project.rglob("other*")) and (project / "leaderboard/README.md").exists()
    assert {row["benchmark"] for row in results(project)} == {"mine", "theirs"}
    assert cli("leaderboard", "--check").exit_code == 0


def test_another_suite_file_takes_a_board_only_once_its_own_has_given_it_up(cli, suite, project):
    cli("run", suite)
    before, paper = results(project), project / "paper.yaml"
    paper.write_text("benchmarks:\n" + OTHER.replace("protonet", "simpleshot"))
    for command in ["run", paper], ["leaderboard", paper, "--prune"]:
        assert "belongs to benchmarks.yaml" in cli(*command).stderr
    with pytest.raises(fsbench.FsbenchError, match="belongs to benchmarks"):
        fsbench.run(paper)
    assert cli("predictions", "simpleshot", paper, "--episodes", "1").exit_code == 0  # It writes no board.
    assert results(project) == before and len(Shelf(project / "leaderboard", "other").record_paths()) == 1
    suite.write_text(SUITE)
    assert cli("run", paper).exit_code == 0
    assert cli("leaderboard", suite.rename(project / "renamed.yaml")).exit_code == 0


def test_pruning_takes_old_records_and_unused_layouts(cli, suite, project, features_file):
    cli("run", suite)
    features, labels = blobs(seed=1)
    np.savez(features_file, features=features, labels=labels)
    suite.write_text(suite.read_text().replace("      - protonet\n", ""))
    cli("run", suite, "--only", "mine")
    folder = project / "leaderboard/records/mine"
    assert len(list(folder.rglob("*.json"))) == 5
    cli("leaderboard", "--prune")
    assert len(list(folder.rglob("*.json"))) == 3 and cli("leaderboard", "--check").exit_code == 0


def test_a_run_ends_well_beside_a_damaged_benchmark(cli, suite, project):
    cli("run", suite, "--only", "other")
    (project / "leaderboard/records/other/listing.json").write_text("{")
    assert cli("run", suite, "--only", "mine").exit_code == 0
    assert [row["benchmark"] for row in results(project)] == ["mine", "mine", "other"]


def test_a_local_plugin_adds_a_metric(cli, suite, project):
    (project / "extra.py").write_text(
        "import fsbench\n"
        "class ErrorRate(fsbench.Metric):\n"
        "    def score(self, scores, labels):\n"
        "        return (scores.argmax(2) != labels).double().mean(1)\n"
    )
    suite.write_text("plugins: [extra.py]" + SUITE + "    metrics: [accuracy, error-rate]\n")
    assert cli("run", suite).exit_code == 0
    right, wrong = results(project)[:2]
    assert wrong["metric"] == "error-rate" and float(right["mean"]) + float(wrong["mean"]) == pytest.approx(100)
    assert wrong["ci_total"] and cli("leaderboard", "--check").exit_code == 0


def test_a_local_protocol_is_loaded_to_rebuild_its_board(cli, suite, project):
    (project / "extra.py").write_text(
        "from fsbench.episodes.protocol import EpisodeProtocol\nclass Own(EpisodeProtocol):\n    pass\n"
    )
    suite.write_text("plugins: [extra.py]" + SUITE.replace("name: episodes", "name: own"))
    cli("run", suite)
    assert "No total" not in cli("leaderboard").stdout and cli("leaderboard", "--check").exit_code == 0
    assert results(project)[0]["ci_total"]


def test_imported_episodes_are_ranked_pruned_and_rebuilt_without_their_file(cli, suite, project):
    cli("run", suite, "--only", "mine", "--out", "drawn"), cli("episodes", suite, "--only", "mine")
    (file,) = project.glob("episodes/mine/*.csv")
    suite.write_text(re.sub("{name: episodes.*", f"{{name: episode-file, path: '{file}'}}", SUITE))
    cli("run", suite)
    drawn = csv.DictReader((project / "drawn/results.csv").read_text().splitlines())
    assert [row["ci_total"] for row in results(project)] == [row["ci_total"] for row in drawn]
    assert cli("predictions", "protonet").stdout.count("\n") == 1 + 50 * 25

    file.write_text("".join(file.read_text().splitlines(keepends=True)[: 1 + 40 * 30]))
    cli("run", suite, "--entry", "protonet")
    assert len({row["group"] for row in results(project)}) == 2
    cli("run", suite), file.unlink(), cli("leaderboard", "--prune")
    assert len(list(project.rglob("*/episodes/*.npz"))) == 1 and cli("leaderboard", "--check").exit_code == 0


class Spy(fsbench.Method):
    """Reads the split off the last feature. Sign 1 is right on the validation classes, and -1 on the test classes."""

    sign: int = 1

    def predict(self, episodes):
        is_test = bool(episodes.queries[..., -1].max() > 0)
        sys.meetings.add((self.sign, "test" if is_test else "val"))
        return torch.cdist(episodes.queries, episodes.prototypes) * self.sign * (1 if is_test else -1)


def test_tuning_meets_the_validation_classes_and_only_its_winner_meets_the_test_classes(project, monkeypatch):
    monkeypatch.setattr(sys, "meetings", set(), raising=False)  # Out of sight of the cache keys.
    dataset = {}
    for number, split in enumerate(["val", "test"]):
        features, labels = blobs(seed=number)
        features[:, -1] = number
        dataset[split] = features, labels + 100 * number
    entry = {"method": "spy", "tune": {"method.sign": [-1, 1]}}
    fsbench.register(Spy)
    try:
        frame = fsbench.evaluate(entry, dataset, episodes=40, out="out", name="results", progress=False)
    finally:
        fsbench.unregister(Spy)
    assert sys.meetings == {(-1, "val"), (1, "val"), (1, "test")}
    assert frame["notes"][0] == "tuned: sign=1" and frame["mean"][0] < 20
    shelf = Shelf(project / "out", "results")
    trials = shelf.record(shelf.listing().row_ids()[0]).tuning
    assert [(trial.point["method.sign"], trial.chosen) for trial in trials] == [(-1, False), (1, True)]


def test_a_backbone_that_was_trained_on_the_test_classes_is_marked(project):
    splits = picture_splits()
    recipe = {"steps": 2, "ways": 3, "shots": 1, "queries": 2}
    entries = [
        {"label": "fair", "method": "protonet", "train": recipe},
        {"label": "leaky", "method": "protonet", "train": recipe | {"dataset": {"train": splits["test"]}}},
    ]
    dataset = {"train": splits["train"], "test": splits["test"]}
    backbone = {"name": "conv4", "width": 4}
    frame = fsbench.evaluate(
        entries, dataset, backbone=backbone, queries=3, episodes=20, out="out", name="results", progress=False
    )
    assert list(frame["seen_test_classes"].notna()) == [False, True]
    page = (project / "out/results.md").read_text()
    assert page.count("<sub>‡ trained on 6 of the test classes") == 1 and "not a fair few-shot result" in page
    assert r"leaky$^\dagger$$^\ddagger$" in (project / "out/results.tex").read_text()


def test_a_backbone_that_was_pretrained_on_the_datasets_origin_is_marked(project):
    class Subset(fsbench.Dataset):
        origin = "imagenet"

        def load(self):
            return {"test": fsbench.Split(*picture_splits()["test"])}

    entries = [
        {"method": "protonet", "backbone": {"name": "conv4", "width": 4, "pretrained_on": [source]}}
        for source in ("places", "imagenet-1k")
    ]
    frame = fsbench.evaluate(entries, Subset, queries=3, episodes=20, progress=False)
    assert list(frame["seen_test_classes"].fillna("")) == [
        "",
        "pretrained on imagenet-1k, which holds the test classes",
    ]
    assert set(frame["group"]) == {"Inductive, with outside pretraining"}
