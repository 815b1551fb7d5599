"""The trials of class addition and their statistics, against plain loops and worked examples."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fsbench import ClassAdder, Classifier, FsbenchError, Split
from fsbench.addition import trials
from fsbench.addition.images import is_spare, is_tested, part_of
from fsbench.addition.protocol import ClassAddition
from fsbench.addition.trials import Labelled, OldImages, run_trials
from fsbench.data.pool import open_pool
from fsbench.statistics import Entry
from fsbench.statistics.trials import estimate_trials
from fsbench_plugins.methods.done import DONE
from fsbench_plugins.methods.imprinting import Imprinting
from fsbench_plugins.methods.protonet import ProtoNet
from samples import blobs

FEATURES, LABELS = map(torch.from_numpy, blobs(classes=8, per_class=20, dimensions=6))
OLD = Classifier.of(FEATURES.view(8, 20, 6).mean(1)[3:], [0.3, -0.2, 0, 0.1, 1])
SHOTS, TESTS = (Labelled(FEATURES[start:60:2], LABELS[start:60:2]) for start in (0, 1))
OLD_IMAGES = OldImages(FEATURES[60:], LABELS[60:] - 3, OLD.scores(FEATURES[60:]).argmax(1, keepdim=True))


def margins(hits):
    return np.concatenate([np.mean(hits, axis=1), np.mean(hits, axis=0)])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def plain_layer(name, shots):
    """All the rows and biases, old and then new, from (classes, shots, d)."""
    weight, bias = OLD.weight.numpy(), OLD.bias.numpy()
    if name == "imprinting":
        return unit(np.concatenate([weight, unit(shots).mean(1)])), np.zeros(8)
    new = np.quantile(weight, (np.arange(6) + 0.5) / 6)[shots.mean(1).argsort().argsort()]
    return np.concatenate([weight, new]), np.concatenate([bias, [np.median(bias)] * 3])


@pytest.mark.parametrize(("name", "method"), [("done", DONE()), ("imprinting", Imprinting())])
def test_all_metrics_equal_those_of_a_plain_loop(name, method, monkeypatch):
    monkeypatch.setattr(trials, "MOST_ROWS_AT_ONCE", 12)
    monkeypatch.setattr(trials, "MOST_SCORES_AT_ONCE", 100)
    monkeypatch.setattr(method, "batch_bytes", 400)
    setting, method.classifier = ClassAddition(shots=2, trials=11), OLD
    layers = [plain_layer(name, SHOTS.features.numpy()[rows]) for rows in setting.draws([10] * 3, np.arange(11))]
    new, old = (np.array([each.features.numpy() @ w.T + b for w, b in layers]) for each in (TESTS, OLD_IMAGES))
    expected = {
        "new accuracy": new.argmax(2) == TESTS.labels.numpy() + 5,
        "old accuracy": old.argmax(2) == OLD_IMAGES.labels.numpy(),
        "old accuracy before": [(OLD.scores(OLD_IMAGES.features).argmax(1) == OLD_IMAGES.labels).numpy()] * 11,
        "interference": old.argmax(2) >= 5,
    }
    found = run_trials(setting, method, SHOTS, TESTS, OLD_IMAGES)
    assert found.keys() == expected.keys()
    for metric, hits in expected.items():
        assert 0 < np.mean(hits) < 1
        assert found[metric] == pytest.approx(margins(hits))

    hits = new[..., 5:].argmax(2) == TESTS.labels.numpy()
    found = run_trials(replace(setting, mode="transfer"), method, SHOTS, TESTS)
    assert found["accuracy"] == pytest.approx(margins(hits))
    assert found["median accuracy"].mean() == pytest.approx(np.median(hits.mean(axis=1)))


def test_an_ordinary_method_takes_the_same_trials():
    setting = ClassAddition(mode="transfer", shots=3, trials=4)
    prototypes = SHOTS.features[setting.draws([10] * 3, np.arange(4))].mean(2)
    hits = torch.cdist(TESTS.features[None], prototypes).argmin(2) == TESTS.labels
    assert run_trials(setting, ProtoNet(), SHOTS, TESTS)["accuracy"] == pytest.approx(margins(hits.numpy()))


class Constant(ClassAdder):
    value: str = "0"
    extra: int = 0

    def new_rows(self, episodes, adds):
        return 0 * episodes.prototypes, torch.full((len(episodes), episodes.ways + self.extra), float(self.value))


def test_a_tie_goes_to_the_old_class():
    method = Constant()
    method.classifier = Classifier.of(0 * OLD.weight)
    found = run_trials(ClassAddition(trials=2), method, SHOTS, TESTS, OLD_IMAGES)
    assert not found["new accuracy"].any() and not found["interference"].any()


@pytest.mark.parametrize(("method", "message"), [(Constant(value="nan"), "NaN"), (Constant(extra=1), "must return")])
def test_unsound_rows_are_refused(method, message):
    with pytest.raises(FsbenchError, match=message):
        run_trials(ClassAddition(mode="transfer"), method, SHOTS, TESTS)


@given(st.lists(st.integers(4, 300), min_size=1, max_size=5), st.integers(1, 3), st.integers(0, 99))
def test_shots_are_distinct_images_of_their_class_whatever_else_is_drawn(sizes, shots, seed):
    drawn = ClassAddition(shots=4, seed=seed).draws(sizes, np.arange(6))
    assert (np.arange(len(sizes)).repeat(sizes)[drawn] == np.arange(len(sizes))[:, None]).all()
    assert (np.diff(np.sort(drawn)) > 0).all()
    assert np.array_equal(ClassAddition(shots=shots, seed=seed).draws(sizes, np.array([4])), drawn[4:5, :, :shots])


def test_the_shots_are_pinned():
    assert ClassAddition(shots=2).draws([200, 200], np.arange(2)).ravel().tolist() == [
        147,
        26,
        271,
        209,
        71,
        190,
        318,
        360,
    ]


@given(st.permutations(range(24)), st.sampled_from([0.2, 0.5, 0.75]))
def test_images_are_divided_by_content_and_no_shot_is_a_test_image(order, share):
    features, labels = blobs(classes=3, per_class=8)
    features[1] = features[0]
    parts = []
    for rows in order, range(24):
        pool = open_pool(Split(features[list(rows)], labels[list(rows)]))
        parts.append([part_of(pool, is_spare(pool, share), 3), part_of(pool, is_tested(pool, share))])
    assert [part.layout for part in parts[0]] == [part.layout for part in parts[1]]
    shots, tests = parts[0]
    assert not set(shots.digests) & set(tests.digests)
    assert tests.layout.sizes == (np.ceil(8 * share),) * 3 and max(shots.layout.sizes) <= 3


def test_a_datasets_own_test_images_are_kept():
    features, labels = blobs(classes=2, per_class=5)
    pool = open_pool(Split(features, labels, held_out=np.arange(10) % 5 == 0))
    assert np.array_equal(part_of(pool, is_tested(pool, 0.5)).items, features[[0, 5]])


def test_the_three_variances_of_a_worked_example():
    by_trial, by_image = np.array([[0.4, 0.6] * 5]), np.array([[0, 1, 0.5, 0.5]])
    found = estimate_trials(by_trial, by_image, [2, 2], used=0.2)
    assert found.usual.matrix.item() == pytest.approx(0.1 / 9 / 10)
    assert found.images.matrix.item() == pytest.approx(0.1 / 9 * 0.2 / 0.8 + (2 * 0.5 + 1) / 4**2)


@pytest.mark.parametrize(("count", "used", "remedy"), [(1, 0.1, "10 trials"), (9, 0.1, "10 trials"), (10, 0.9, "90%")])
def test_there_is_no_total_where_none_is_sound(count, used, remedy):
    assert remedy in estimate_trials(np.ones((2, count)), np.ones((2, 4)), [2, 2], used).reason


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts" / "coverage_study")
    yield importlib.import_module("addition")
    del sys.modules["addition"], sys.modules["tally"]


@pytest.mark.parametrize("old_images", [0, 240])
def test_the_total_interval_covers_where_the_usual_one_does_not(study, old_images):
    design = study.Design("small", 2, [10] * 3, [40] * 3, trials=40, old_images=old_images)
    for runs in study.redraw(design, redraws=100, seed=0).values():
        covered, widths = study.coverage(runs, study.PAIR)
        assert covered.min() >= 0.9 and widths[0] < 1.5
        assert study.usual_coverage(runs) < 0.75


def test_equal_entries_share_a_rank(study):
    design = study.Design("small", 1, [10] * 3, [20] * 3, trials=20, old_images=60, ties=4)
    for runs in study.redraw(design, redraws=60, seed=0).values():
        assert study.ranked_apart(runs, [Entry([row]) for row in range(4)]) <= 0.1
