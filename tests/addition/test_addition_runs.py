"""Class addition from a suite to its board."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import fsbench
from fsbench import FsbenchError
from fsbench.registry.hooks import listening
from fsbench.running.chosen import chosen_evaluations
from samples import Jobs, blobs, picture_splits, pictures
from submitting import ABOUT, open_up, records_in_process

SUITE = """
benchmarks:
  added:
    dataset: {name: features, path: new.npz, head: head.npz}
    protocol: {name: class-addition, shots: [1, 3], trials: 20, old: {name: features, path: old.npz}}
    entries:
      - {label: DONE, method: done}
      - {label: Greedy, method: {name: sgd-head, lr: 5, epochs: 5}}
"""
NEW = {"name": "features", "path": "new.npz", "head": "head.npz"}
OLD = {"name": "features", "path": "old.npz"}


@pytest.fixture
def files(project):
    features, labels = blobs(classes=9, per_class=40)
    names = np.array(list("abcdefxyz"))
    np.savez("old.npz", features=features[:240] + 1, labels=names[labels[:240]])
    np.savez("new.npz", features=features[240:] + 1, labels=names[labels[240:]])
    # In another order than the names', so that the old classes must be matched by name.
    np.savez("head.npz", weight=features.reshape(9, 40, -1).mean(1)[5::-1], classes=names[5::-1])
    (project / "benchmarks.yaml").write_text(SUITE)


def added(entries, dataset=NEW, **options):
    options = {"trials": 10, "progress": False} | options
    return fsbench.evaluate(entries, dataset, protocol="class-addition", **options).set_index("metric")


def test_boards_ranks_comparisons_and_the_cache(cli, project, files):
    assert "interference (lower is better)" in cli("run", "benchmarks.yaml").stdout
    table = pd.read_csv("leaderboard/results.csv").query("shots == 3").set_index(["metric", "label"])
    assert table["ci_total"].gt(table["ci_episodes"]).all() and table["episodes"].eq(20).all()
    assert (
        table.loc["old accuracy before", "mean"].nunique() == 1 and table.loc["old accuracy before", "mean"].min() > 70
    )
    assert table.loc["interference", "mean"].idxmin() == "DONE"
    assert table.loc["interference", "rank"].to_dict() == {"DONE": 1, "Greedy": 2}
    assert fsbench.compare("Greedy", "DONE", metric="interference")["better"].eq("DONE").all()
    assert "lower is better" in (project / "leaderboard/added.tex").read_text()
    assert str(project) not in "".join(path.read_text() for path in project.glob("leaderboard/records/**/*.json"))
    assert "Nothing needed computing" in cli("run", "benchmarks.yaml").stdout

    np.savez("head.npz", **dict(np.load("head.npz")), bias=[0, 0, 0, 0, 0, 1000])
    assert fsbench.run("benchmarks.yaml", progress=False).query("metric == 'old accuracy before'")["mean"].max() < 20


def test_rows_with_other_old_images_are_not_compared(cli, files):
    cli("run", "benchmarks.yaml")
    np.savez("old.npz", **{name: array[::2] for name, array in np.load("old.npz").items()})
    cli("run", "benchmarks.yaml", "--entry", "DONE")
    assert fsbench.compare("Greedy", "DONE")["verdict"].str.contains("different tests").all()


def test_a_submission_is_admitted_and_verified(cli, project, files, monkeypatch):
    monkeypatch.setattr("fsbench.submissions.trial.Trial.records", records_in_process)
    open_up(cli, project, SUITE, terms="")
    assert cli("submit", "imprinting", "--benchmark", "added", *ABOUT).exit_code == 0
    result = cli("verify", "added/imprinting")
    assert result.exit_code == 0 and "interference" in result.output


@pytest.mark.parametrize("kind", ["weights", "distributions"])
def test_pictures(cli, project, files, kind):
    assert cli("picture", kind, "DONE", "Greedy", "--to", "picture.svg").exit_code == 0
    assert ("with DONE" if kind == "weights" else "skewness") in (project / "picture.svg").read_text()
    assert "no trial 20" in cli("picture", kind, "DONE", "--trial", 20, "--to", "picture.svg").stderr


def test_done_takes_episodes_too(files):
    assert fsbench.evaluate("done", NEW, ways=3, episodes=20, progress=False)["mean"].item() > 60


def test_only_the_images_that_are_needed_are_embedded(project):
    backbone = fsbench.ModuleBackbone(module=nn.AdaptiveAvgPool2d(2), head=nn.Linear(12, 5))
    protocol = {"name": "class-addition", "mode": "transfer", "classes": [1, 4], "shot_pool": 3, "test_images": 2}
    benchmark = {"dataset": pictures(), "protocol": protocol, "entries": [{"method": "done", "backbone": backbone}]}
    suite = {"benchmarks": {"two": benchmark}}
    with listening(jobs := Jobs()), chosen_evaluations(suite, ["done / module-backbone"]) as chosen:
        (job,) = chosen.values()
        assert [len(each.job.features()) for each in (job.subject.extras["shots"], job.subject.features)] == [6, 4]
        assert torch.allclose(job.subject.classifier.load("cpu").weight, backbone.head.weight)
    assert jobs.stages == ["classifier", "embed", "decode", "embed", "decode"]


@pytest.mark.parametrize(
    "trainer",
    [
        "classifier",
        {"name": "classifier", "normalize": True},
        {"name": "classifier", "logits": "cosine"},
        "cosine-classifier",
    ],
    ids=str,
)
def test_a_classifier_that_fsbench_trained_gives_its_own_answers_on_images_that_it_never_saw(trainer):
    splits = {name: pair for name, pair in picture_splits().items() if name != "val"}
    start = fsbench.ModuleBackbone(
        module=nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Flatten()), expects=fsbench.Preprocessing(size=16)
    )
    trained = {
        "backbone": start,
        "method": trainer,
        "train": {"steps": 30, "lr": 0.05, "batch_size": 12, "augment": []},
    }
    benchmark = {"dataset": splits, "protocol": "class-addition", "entries": [{"method": "done", "backbone": "mine"}]}
    with chosen_evaluations(
        {"backbones": {"mine": trained}, "benchmarks": {"own": benchmark}}, ["done / mine"]
    ) as chosen:
        (job,) = chosen.values()
        training, old = job.subject.network, job.subject.extras["old classes"]
        features, labels = old.load("cpu"), torch.tensor(old.pool.labels)
        assert len(training.data.train) == len(features) == 36
        assert not set(training.data.train.digests) & set(old.pool.digests)
        method = training.method.fresh()
        method.attach(None, training.head_for(method))
        # The trainer's loss is least at the class that it answers.
        losses = [
            [method.batch_loss(x[None], torch.tensor([c])).item() for c in range(6)] for x in method.transform(features)
        ]
        expected = torch.tensor(losses).argmin(1) == labels
        assert job.scores()["old accuracy before"][100:].tolist() == expected.tolist() and expected.sum() > 18


def test_tuning_uses_the_validation_classes_alone(files):
    np.savez("val.npz", **dict(zip(["features", "labels"], blobs(classes=3, seed=1), strict=True)))
    entry = {"method": {"name": "sgd-head", "lr": 5}, "tune": {"method.epochs": [0, 5]}}
    assert added(entry, NEW | {"val": "val.npz"}, old=OLD, classes=["x", "y"])["notes"].eq("tuned: epochs=5").all()
    with pytest.raises(FsbenchError, match="Put `new accuracy` first"):
        added(entry, NEW | {"val": "val.npz"}, old=OLD, metrics=["interference"])


@pytest.mark.parametrize(
    ("entry", "options", "message"),
    [
        ("done", {}, "Name a dataset of them as `old`"),
        ("done", {"old": OLD, "mode": "transfer"}, "Remove `old`"),
        ("done", {"old": "nothing"}, "protocol.old"),
        ("done", {"old": NEW}, "120 of the new classes' images are among those of the old"),
        ("done", {"old": blobs(classes=3, seed=1)}, "no output for 3 of the old classes, such as '0'"),
        ("done", {"metrics": ["new accuracy"], "dataset": NEW | {"path": "old.npz"}}, "has the class 'a' already"),
        ("done", {"old": OLD, "classes": ["w"]}, "no class 'w'"),
        ("done", {"old": OLD, "shots": 21}, "20 images to draw shots from"),
        ("done", {"old": OLD, "test_share": 0.99}, "no image to draw shots from"),
        ("done", {"old": OLD, "metrics": ["accuracy"]}, "accuracy"),
        ("done", {"mode": "transfer", "classes": ["x"]}, "single class"),
        ("done", {"mode": "transfer", "dataset": OLD}, "these features come with none"),
        ("done", {"mode": "transfer", "dataset": NEW | {"head": "old.npz"}}, "no `weight`"),
        ("done", {"mode": "transfer", "dataset": NEW | {"head": "benchmarks.yaml"}}, "can't be read as a classifier"),
        ("protonet", {"old": OLD}, "makes no rows"),
        ("tim", {"mode": "transfer"}, "is transductive"),
    ],
)
def test_bad_input(files, entry, options, message):
    with pytest.raises(FsbenchError, match=message):
        added(entry, **options)


@pytest.mark.parametrize(
    ("backbone", "options", "message"),
    [
        ("pixels", {}, "'pixels' has no classifier head"),
        (nn.Flatten(), {}, "'Flatten' has no classifier head"),
        ("by-episodes", {}, "trained with 'protonet' has no classifier head"),
        ("by-classes", {"old": pictures()}, "trained on 72 of the old classes' 72 test images"),
    ],
    ids=["pixels", "module", "episodic", "leak"],
)
def test_a_backbone_that_does_not_suit_is_refused_before_any_long_work(backbone, options, message):
    backbones = {
        name: {"backbone": "conv4", "method": method, "train": {"steps": 1, **recipe}}
        for name, method, recipe in [
            ("by-episodes", "protonet", {"shots": 1, "queries": 1}),
            ("by-classes", "classifier", {}),
        ]
    }
    splits = {name: pair for name, pair in picture_splits().items() if name != "val"}
    entries = [{"method": "done", "backbone": backbone}]
    benchmark = {"dataset": splits, "protocol": {"name": "class-addition", **options}, "entries": entries}
    with listening(jobs := Jobs()), pytest.raises(FsbenchError, match=message):
        fsbench.run({"backbones": backbones, "benchmarks": {"own": benchmark}}, progress=False)
    assert set(jobs.stages) <= {"classifier"}


def test_the_manuals_method_and_suite(cli, project, files):
    page = (Path(__file__).parents[2] / "docs/class-addition.md").read_text(encoding="utf-8")
    exec(re.findall(r"(?s)```python\n(.*?)```", page)[-1], notebook := {"__name__": "__main__"})
    assert added(notebook["CentredMean"], mode="transfer")["mean"].min() > 60
    (project / "suite.yaml").write_text(re.findall(r"(?s)```yaml\n(.*?)```", page)[0])
    assert cli("run", "suite.yaml", "--dry-run").exit_code == 0
