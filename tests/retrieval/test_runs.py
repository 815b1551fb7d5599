import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from torch import nn
from torch.nn.functional import cross_entropy

import fsbench
from fsbench.records.submission import Submission
from fsbench.registry.hooks import listening
from fsbench.submissions.trial import Trial
from fsbench.submissions.verify import verify
from fsbench.suite.model import read_suite
from samples import Jobs, blobs, picture_splits, pictures, write_folder
from submitting import ABOUT, open_up, records_in_process

PHOTOS = """
benchmarks:
  photos:
    dataset: {name: folder, path: photos}
    protocol: retrieval
    metrics: [recall@1, map@r, nmi]
    entries: [{label: $raw$, backbone: {name: pixels, size: 16}}, {label: $small$, backbone: {name: pixels, size: 4}}]
"""


def run(*entries, data=None, **keys):
    benchmark = {"dataset": data or blobs(classes=10), "protocol": "retrieval", "entries": list(entries), **keys}
    return fsbench.run({"benchmarks": {"b": benchmark}}, device="cpu", progress=False)


def test_raw_features_make_a_board_that_rebuilds_without_torch(cli, features_file):
    suite = (
        "benchmarks: {b: {dataset: {name: features, path: feats.npz}, protocol: retrieval, entries: [{label: raw}]}}"
    )
    (features_file.parent / "benchmarks.yaml").write_text(suite)
    assert cli("run", "benchmarks.yaml").exit_code == 0
    with (features_file.parent / "leaderboard/results.csv").open() as file:
        rows = {row["metric"]: row for row in csv.DictReader(file)}
    assert list(rows) == ["recall@1", "recall@2", "recall@4", "recall@8", "map@r", "r-precision"]

    features, labels = blobs()
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    nearest = (units @ units.T - 3 * np.eye(len(units))).argmax(1)
    assert float(rows["recall@1"]["mean"]) == pytest.approx(100 * np.mean(labels[nearest] == labels))
    assert all(float(row["ci_total"]) > 0 and row["rank"] == "1" for row in rows.values())

    with listening(jobs := Jobs()):
        assert cli("run", "benchmarks.yaml").exit_code == 0
    assert jobs.stages == []
    board = features_file.parent / "leaderboard/b.md"
    before = board.read_text()
    board.unlink()
    code = "import sys; sys.modules['torch'] = None; from fsbench.cli import main; main(['leaderboard'])"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert board.read_text() == before


def test_backbones_are_ranked_compared_drawn_and_submitted(cli, project, monkeypatch):
    write_folder(project / "photos", *pictures(classes=8, per_class=6))
    open_up(cli, project, PHOTOS)
    gap = fsbench.compare("$raw$", "$small$", metric="map@r").iloc[0]
    assert gap.difference == pytest.approx(gap.mean_a - gap.mean_b, abs=1e-5)
    assert 0 < gap.ci_total < 50

    for kind, *options in ["test-set", "--classes", 2], ["neighbours", "--queries", 2]:
        assert cli("picture", kind, "$small$", "--to", "p.png", *options).exit_code == 0
        assert len(Image.open("p.png").getcolors(10**6)) > 20

    monkeypatch.setattr(Trial, "records", records_in_process)
    (project / "entry.yaml").write_text("backbone: {name: pixels, size: 8}")
    submitted = cli("submit", "entry.yaml", "--benchmark", "photos", "--name", "plain", *ABOUT)
    assert submitted.exit_code == 0, submitted.output
    verdict = verify(Trial(read_suite("benchmarks.yaml")), Submission(project / "leaderboard", "photos", "plain"))
    assert verdict.status == "verified", verdict.problems
    assert [each.tolerance for each in verdict.agreements] == [0.05, 0.05, 1]


def test_any_depth_and_a_metric_of_ones_own():
    class AllOfThree(fsbench.RankingMetric):
        def depth(self, relevant):
            return 3

        def score_rankings(self, hits, relevant):
            return hits.all(axis=1)

    means = run({}, metrics=["recall@1000", "recall@1", AllOfThree, "nmi"]).set_index("metric")["mean"]
    assert means["all-of-three"] < means["recall@1"] < means["recall@1000"] == 100
    assert 50 < means["nmi"] < 100


def test_a_method_without_predict_is_validated_by_recall():
    class Softmax(fsbench.Method):
        def build_head(self, shape, classes):
            return nn.Linear(shape[0], classes)

        def batch_loss(self, features, labels):
            return cross_entropy(self.head(features), labels)

    splits = picture_splits(noise=90)
    raw = run({"backbone": "pixels"}, data={"test": splits["val"]})["mean"].iloc[0]
    records = []

    class Listener:
        @fsbench.hookimpl
        def fsbench_row_finished(self, record):
            records.append(record)

    with listening(Listener()):
        run({"method": Softmax, "backbone": "pixels", "train": {"steps": 1, "precision": "float32"}}, data=splits)
    assert records[0].training[0].accuracies == [(1, pytest.approx(raw / 100, abs=1e-5))]


class Centring(fsbench.Method):
    def retrieval_vectors(self, features):
        return features - features.mean(0)


@pytest.mark.parametrize(
    ("entry", "keys", "message"),
    [
        ({}, {"data": (np.eye(5), [0, 0, 1, 1, 2])}, "'2' has only one image, so there is no second image"),
        ({}, {"data": (np.eye(5), [0] * 5)}, "retrieval needs two classes"),
        ({}, {"protocol": "episodes"}, "names none. Add `method: NAME`"),
        ({}, {"metrics": ["accuracy"]}, "'accuracy' is a metric for episodes, not for retrieval"),
        ({}, {"metrics": ["recal@1"]}, "Did you mean 'recall@1'"),
        ({}, {"data": picture_splits()}, "Give the entry a `backbone`"),
        ({"method": "maml"}, {}, "adapts the backbone to each episode"),
        ({"method": Centring}, {}, "leaks the test pool"),
    ],
)
def test_bad_input_gets_a_clear_message(entry, keys, message):
    with pytest.raises(fsbench.FsbenchError, match=message):
        run(entry, **keys)
