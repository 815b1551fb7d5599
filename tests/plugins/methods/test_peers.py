"""Agreement with EasyFSL and scikit-learn."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from torch.nn.functional import normalize, one_hot, softplus

from frozen_methods import assert_matches, build, scores_of, task
from fsbench.episodes.protocol import EpisodeProtocol
from samples import blobs

EIGHT = ["protonet", "simpleshot", "finetune", "bd-cspn", "laplacianshot", "pt-map", "tim", "transductive-finetuning"]
SHOTS_AND_DIMENSIONS = [((1, 1, 1, 1, 1), 40), ((1, 4, 2), 40), ((3, 5), 12), ((20, 10, 15), 5)]


@pytest.fixture(scope="module")
def peer():
    return runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "speed" / "easyfsl_peer.py"))


@pytest.mark.parametrize(("shots", "dirichlet"), [(1, "even"), (5, 2)])
@pytest.mark.parametrize("name", EIGHT)
def test_easyfsl_gives_the_same_answers(peer, name, shots, dirichlet):
    features = softplus(torch.from_numpy(blobs(per_class=80, dimensions=64, spread=2.5)[0]) / 2)
    draw = next(EpisodeProtocol(shots=shots, dirichlet=dirichlet, episodes=6).draws([80] * 8))
    assert peer["agreement"](peer["PAIRS"][name], features, draw) >= (1 if name == "protonet" else 0.995)


def test_easyfsl_pt_map_on_signed_features_given_the_float64_that_it_needs(peer):
    features = torch.from_numpy(blobs(dimensions=64, spread=2)[0]).double()
    draw = next(EpisodeProtocol(episodes=3).draws([30] * 8))
    assert peer["agreement"](peer["PAIRS"]["pt-map"], features, draw) >= 0.995


@pytest.mark.parametrize(("shots", "dimensions"), SHOTS_AND_DIMENSIONS)
@pytest.mark.parametrize(("unit", "penalty"), [(True, 1), (False, 50), (False, 0.1)])
def test_ridge_is_scikit_learns(shots, dimensions, unit, penalty):
    def reference(support, labels, queries):
        support, queries = (normalize(each) if unit else each for each in (support, queries))
        return torch.tensor(Ridge(alpha=penalty).fit(support.numpy(), one_hot(labels).numpy()).predict(queries.numpy()))

    parts = task(shots, [6] * len(shots), dimensions)
    assert_matches(build("ridge", normalize=unit, penalty=penalty), reference, parts)


@pytest.mark.parametrize(("shots", "dimensions"), SHOTS_AND_DIMENSIONS)
@pytest.mark.parametrize(("unit", "penalty"), [(True, 1), (False, 1), (False, 0.1)])
def test_logistic_regression_is_scikit_learns(shots, dimensions, unit, penalty):
    support, labels, queries, _ = task(shots, [6] * len(shots), dimensions, episodes=1)
    found = scores_of(build("logistic-regression", normalize=unit, penalty=penalty), support, labels, queries)
    support, queries = ((normalize(each[0]) if unit else each[0]).double().numpy() for each in (support, queries))
    model = LogisticRegression(C=1 / penalty, tol=1e-10, max_iter=10_000).fit(support, labels[0].numpy())
    np.testing.assert_allclose(found[0].softmax(1), model.predict_proba(queries), atol=2e-3)
