import dataclasses
import functools
import random
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import fsbench
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.registry.hooks import listening
from fsbench_plugins.methods.protonet import ProtoNet
from samples import blobs, picture_splits, pictures


def evaluate(entries, dataset, **options):
    return fsbench.evaluate(entries, dataset, **{"episodes": 50, "queries": 4, "progress": False} | options)


def test_the_score_is_that_of_a_plain_loop(project):
    features, labels = blobs(spread=2)
    names = [f"{row:03}" for row in range(len(labels))]  # so that the harness keeps this order
    accuracies = []
    for draw in EpisodeProtocol(shots=3, queries=4, episodes=50).draws([30] * 8):
        for support, queries in zip(draw.support, draw.queries, strict=True):
            classes = np.unique(labels[support])
            means = [features[support][labels[support] == each].mean(0) for each in classes]
            answers = [classes[np.argmin([np.linalg.norm(features[q] - mean) for mean in means])] for q in queries]
            accuracies.append(100 * np.mean(answers == labels[queries]))

    (row,) = evaluate("protonet", fsbench.Split(torch.tensor(features), labels, names=names), shots=3).itertuples()
    assert row.mean == pytest.approx(np.mean(accuracies), abs=1e-3)
    assert row.ci_episodes == pytest.approx(1.96 * np.std(accuracies, ddof=1) / 50**0.5, abs=1e-3)
    assert list(project.iterdir()) == []


def test_a_method_may_be_a_name_a_class_an_instance_or_a_function():
    def by_hand(support, labels, queries):
        return -torch.cdist(queries, torch.stack([support[labels == way].mean(0) for way in labels.unique()]))

    entries = ["protonet", {"method": ProtoNet, "label": "class"}, ProtoNet(scale=2.0), by_hand]
    results = evaluate(entries, blobs(spread=2), shots=2)
    assert set(results["label"]) == {"protonet", "class", "protonet (scale=2.0)", "by-hand"}
    assert results["mean"].nunique() == 1


def test_query_order_tells_nothing():
    def by_position(support, labels, queries):
        return torch.eye(5).repeat_interleave(len(queries) // 5, dim=0)

    assert evaluate(by_position, blobs(), episodes=1000)["mean"].item() == pytest.approx(20, abs=1)


def test_a_module_is_used_in_evaluation_mode_and_left_as_it_was():
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.AdaptiveAvgPool2d(2))
    weights = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    images, labels = pictures()
    inputs = torch.tensor(images).permute(0, 3, 1, 2) / 255
    names = [f"{row:03}" for row in range(len(labels))]

    through_harness = evaluate("protonet", fsbench.Split(inputs, labels, names=names), backbone=module)
    evaluate({"method": "protonet", "train": {"steps": 1}}, picture_splits(), backbone=module)
    assert module.training and all(torch.equal(weights[name], value) for name, value in module.state_dict().items())
    by_hand = evaluate("protonet", fsbench.Split(module.eval()(inputs).flatten(1), labels, names=names))
    assert through_harness["mean"].item() == by_hand["mean"].item()


def test_a_method_that_changes_its_input_harms_no_other():
    class Vandal(ProtoNet):
        def transform(self, features):
            return features.zero_()

    features, labels = blobs(spread=0.1)
    results = evaluate([Vandal, "protonet"], (features, labels)).set_index("label")
    assert results["mean"]["protonet"] == 100
    assert np.array_equal(features, blobs(spread=0.1)[0])


def test_centring_on_the_test_pool_is_refused():
    class Leaky(ProtoNet):
        def transform(self, features):
            return features - features.mean(0)

    with pytest.raises(fsbench.FsbenchError, match="leaks the test pool") as failure:
        evaluate([Leaky, "protonet"], blobs())
    assert list(failure.value.results.dropna(subset="mean")["label"]) == ["protonet"]


def test_random_methods_repeat_and_leave_the_callers_generators_alone(project, monkeypatch):
    def guess(support, labels, queries):
        return torch.rand(len(queries), 5) + torch.tensor(np.random.rand(5)) + random.random()

    torch.manual_seed(1)
    state = torch.get_rng_state()
    first = evaluate(guess, blobs())["mean"].item()
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(2)
    monkeypatch.setenv("FSBENCH_CACHE", str(project))
    assert evaluate(guess, blobs())["mean"].item() == first


def test_leaderboard_returns_what_the_run_did(project):
    ran = evaluate(["protonet", "simpleshot"], blobs(), out="boards", name="blobs")
    assert ran.equals(fsbench.leaderboard("boards"))


def test_each_public_name_is_shown_in_the_manual_or_used_by_a_plugin():
    root = Path(__file__).parents[1]
    text = "".join(
        path.read_text(encoding="utf-8") for path in [*root.glob("docs/*.md"), *root.glob("plugins/**/*.py")]
    )
    assert {"Method", "run"} <= set(fsbench.__all__)
    for name in fsbench.__all__:
        assert getattr(fsbench, name) and re.search(rf"\bfsbench(\.| import (.*, )?){name}\b", text), name


def test_methods_as_people_write_them():
    @dataclasses.dataclass
    class Decorated(fsbench.Method):
        citation = None
        kind: str = "euclidean"
        power: float = 2.0

        def predict(self, episodes):
            return -torch.cdist(episodes.queries, episodes.prototypes, self.power)

    def by_hand(support, labels, queries, power, **unused):
        return -torch.cdist(queries, support, power)

    entries = [{"method": Decorated, "grid": {"method.power": np.arange(1, 3)}}, functools.partial(by_hand, power=1)]
    scores = evaluate(entries, blobs(spread=2)).set_index("label")["mean"]
    assert scores["decorated (power=1)"] == scores["by-hand"] != scores["decorated (power=2)"]


def test_a_point_that_fails_leaves_the_others_to_tune():
    def scaled(support, labels, queries, temperature: float = 1):
        return -torch.cdist(queries, support) / temperature

    features, labels = blobs(spread=0.1)
    data = {"val": (features, labels + 10), "test": (features, labels)}
    (row,) = evaluate({"method": scaled, "tune": {"method.temperature": [0, 1]}}, data).itertuples()
    assert row.mean == 100 and "tuning failed at (method.temperature=0)" in row.notes


def test_tuning_can_take_fewer_episodes_than_the_test(project):
    seen = []

    class Counting(fsbench.Method):
        scale: float = 1

        def predict(self, episodes):
            seen.append(len(episodes))
            return fsbench.cosine_similarities(episodes.queries, episodes.prototypes)

    def run(**keys):
        features, labels = blobs()
        benchmark = {
            "dataset": {"val": (features, labels + 10), "test": (features, labels)},
            "protocol": {"episodes": 12},
            "entries": [{"method": Counting, "tune": {"method.scale": [1, 2]}}],
        }
        seen.clear()
        fsbench.run({"benchmarks": {"b": benchmark | keys}}, out="out", missing=True)
        return seen

    assert run(tuning_episodes=5) == [5, 5, 12]
    assert run(tuning_episodes=7)[:2] == [7, 7]  # Another row, so the first one's record doesn't pass for it.
    with pytest.raises(fsbench.FsbenchError, match="has no `episodes`"):
        run(tuning_episodes=5, protocol="retrieval")


def test_an_earlier_score_does_not_pass_for_that_of_a_failed_entry(project):
    def run(divisor):
        def mine(support, labels, queries):
            return -torch.cdist(queries, support) / divisor

        return evaluate([mine, "protonet"], blobs(), out="out", name="b")

    run(1)
    with pytest.raises(fsbench.FsbenchError, match="still shows this entry's earlier results") as failure:
        run(0)
    assert list(failure.value.results["label"]) == ["protonet"]
    assert len(fsbench.leaderboard("out")) == 2


def test_a_listener_that_fails_loses_nothing(project):
    class Faulty:
        @fsbench.hookimpl
        def fsbench_row_finished(self):
            raise RuntimeError("no network")

        @fsbench.hookimpl
        def fsbench_benchmark_finished(self):
            raise RuntimeError("no network")

    with listening(Faulty()), pytest.raises(fsbench.FsbenchError, match="no network"):
        evaluate("protonet", blobs(), out="out", name="b")
    assert "protonet" in (project / "out" / "results.csv").read_text()


def test_seeds_from_different_code_are_marked(project):
    def run(sign, seeds):
        def mine(support, labels, queries):
            return sign * torch.cdist(queries, support)

        entry = {"method": mine, "backbone": {"name": "conv4", "size": 16, "width": 4}, "seeds": seeds}
        benchmark = {"dataset": pictures(), "protocol": {"queries": 2, "episodes": 10}, "entries": entry}
        return fsbench.run({"benchmarks": {"b": benchmark}}, out="out", missing=True)["notes"].item()

    assert "different code" not in run(-1, [0, 1])
    assert "different code" in run(+1, [0, 1, 2])
