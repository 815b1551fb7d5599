"""Whatever the features, a method answers well or says why it can't. It never guesses in silence."""

import pytest

import fsbench
from frozen_methods import NAMES, build, quick, scores_of, task
from fsbench import FsbenchError
from samples import blobs

SUPPORT, LABELS, QUERIES, ANSWERS = task(shots=(2, 2, 2, 2), queries=(6, 6, 6, 6), dimensions=32, spread=0.5)


def accuracy(method, change):
    scores = scores_of(method, change(SUPPORT.clone()), LABELS, change(QUERIES.clone()))
    assert scores.isfinite().all()
    return float((scores.argmax(2) == ANSWERS).double().mean())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scale", [1e-8, 1e-4, 1e-2, 0.1, 1, 1e4, 1e8])
def test_any_scale(name, scale):
    assert accuracy(quick(name, normalize=True), lambda features: features * scale) > 0.9
    try:
        assert accuracy(quick(name, normalize=False), lambda features: features * scale) > 0.9
    except FsbenchError as error:
        assert scale < 0.1 and "Set `normalize: true`" in str(error)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scale", [1e-30, 1e25])
def test_scales_beyond_float32_are_refused(name, scale):
    with pytest.raises(FsbenchError, match="Rescale the features"):
        accuracy(quick(name), lambda features: features * scale)


@pytest.mark.parametrize("name", NAMES)
def test_features_that_are_all_negative(name):
    assert accuracy(quick(name), lambda features: -features.abs()) > 0.7


def test_pt_map_refuses_to_zero_all_the_features():
    with pytest.raises(FsbenchError, match="no feature is positive"):
        accuracy(build("pt-map", negatives="zero"), lambda features: -features.abs())


@pytest.mark.parametrize("name", ["protonet", "nearest-neighbour", "soft-k-means", "ridge", "logistic-regression"])
def test_a_large_offset_changes_no_distance(name):
    assert accuracy(build(name, normalize=False), lambda features: features + 1e4) == 1


@pytest.mark.parametrize("name", NAMES)
def test_a_zero_vector_spoils_little(name):
    def first_is_zero(features):
        features[:, 0] = 0
        return features

    assert accuracy(quick(name), first_is_zero) > 0.7


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("value", [0, 1])
def test_identical_images_get_finite_scores(name, value):
    assert accuracy(quick(name), lambda features: features.fill_(value)) <= 0.5


@pytest.mark.parametrize("name", NAMES)
def test_the_smallest_episode(name):
    support, labels, queries, _ = task(shots=(1, 1), queries=(1, 0), dimensions=1)
    scores = scores_of(quick(name), support, labels, queries)
    assert scores.shape == (2, 1, 2) and scores.isfinite().all()


@pytest.mark.parametrize("name", NAMES)
def test_unequal_shots(name):
    support, labels, queries, answers = task(shots=(2, 6, 3, 4), queries=(6, 6, 6, 6), dimensions=32, spread=0.5)
    assert (scores_of(quick(name), support, labels, queries).argmax(2) == answers).double().mean() > 0.9


@pytest.mark.parametrize("name", ["ridge", "logistic-regression"])
@pytest.mark.parametrize("scale", [1, 255, 1e6])
def test_regressions_take_a_repeated_image(name, scale):
    def repeated(features):
        features[:, 1] = features[:, 0]
        return features * scale

    assert accuracy(build(name, normalize=False), repeated) > 0.9


def test_logistic_regression_says_when_it_has_not_converged():
    hurried, patient = build("logistic-regression", steps=2), build("logistic-regression")
    for method in (hurried, patient):
        scores_of(method, SUPPORT, LABELS, QUERIES)
    assert "not converged" in hurried.notes[0] and not hasattr(patient, "notes")


@pytest.mark.parametrize("name", ["baseline", "baseline-plus-plus", "laplacianshot"])
def test_defaults_keep_up_with_prototypes_on_features_that_point_one_way(name):
    features, labels = blobs(classes=10, dimensions=128, spread=2)
    entries = ["protonet", {"name": name, "normalize": True}]
    table = fsbench.evaluate(entries, ((features + 8).clip(0), labels), episodes=30, progress=False)
    scores = table.set_index("method")["mean"]
    assert scores[name] > scores["protonet"] - 3
