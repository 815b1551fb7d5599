import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score
from torch.nn.functional import normalize

from fsbench.contracts.method import NoMethod
from fsbench.errors import FsbenchError
from fsbench.retrieval import search
from fsbench.retrieval.kmeans import k_means
from fsbench.retrieval.metrics import NMI
from fsbench.retrieval.protocol import Retrieval
from fsbench.retrieval.scoring import score_retrieval
from fsbench.statistics.classes import estimate_classes, pseudo_values

RANKINGS = ("recall@1", "recall@3", "map@r", "r-precision")
SIZES = st.lists(st.integers(2, 6), min_size=3, max_size=6)


def scored(features, sizes, names=RANKINGS):
    metrics = {name: Retrieval().own_metric(name) for name in names}
    return score_retrieval(NoMethod(), torch.as_tensor(features).float(), sizes, metrics)


def clustered(sizes, dimensions=8, spread=1.0, seed=0):
    rng, labels = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    return rng.normal(size=(len(sizes), dimensions))[labels] + spread * rng.normal(
        size=(len(labels), dimensions)
    ), labels


def by_loop(features, labels):
    """The definitions, one query at a time, with wrong classes first among equals."""
    units, rows = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-300), []
    for query, label in enumerate(labels):
        others = [(-round(units[query] @ units[i], 9), labels[i] == label) for i in range(len(labels)) if i != query]
        hits = [hit for _, hit in sorted(others)]
        relevant = sum(hits)
        precisions = [np.mean(hits[: place + 1]) for place in range(relevant) if hits[place]]
        rows.append([any(hits[:1]), any(hits[:3]), sum(precisions) / relevant, np.mean(hits[:relevant])])
    return np.mean(rows, axis=0)


def test_the_worked_example():
    angles = np.radians([0, 25, 10, 90])  # In class order.
    found = scored(np.column_stack([np.cos(angles), np.sin(angles)]), [2, 2], ["recall@1", "recall@2", "recall@3"])
    assert [score for score, _ in found.values()] == [0, 0.75, 1]


@given(SIZES, st.integers(0, 100), st.booleans())
def test_scores_and_scores_without_each_class_match_a_plain_loop(sizes, seed, has_ties):
    features, labels = clustered(sizes, dimensions=3, seed=seed)
    features = features.round().clip(-1, 1) if has_ties else features
    scores, without = zip(*scored(features, sizes).values(), strict=True)
    assert scores == pytest.approx(by_loop(features, labels))
    for label, found in enumerate(np.transpose(without)):
        assert found == pytest.approx(by_loop(features[labels != label], labels[labels != label]))


@pytest.mark.parametrize("sizes", [[2, 3, 5, 12] * 30, [90, 60, 7] * 3], ids=["by tiles", "by stripes"])
def test_the_metrics_equal_those_of_pytorch_metric_learning(sizes, monkeypatch):
    monkeypatch.setattr(search, "TILE", 10 * search.GROUP)
    peer = pytest.importorskip("pytorch_metric_learning.utils.accuracy_calculator")
    features, labels = clustered(sizes, dimensions=24)
    names = {"recall@1": "precision_at_1", "map@r": "mean_average_precision_at_r", "r-precision": "r_precision"}
    calculator = peer.AccuracyCalculator(tuple(names.values()), k="max_bin_count", device=torch.device("cpu"))
    expected = calculator.get_accuracy(normalize(torch.tensor(features).float()), torch.tensor(labels))
    for name, (score, _) in scored(features, sizes, names).items():
        assert 0.2 < score < 0.99
        assert score == pytest.approx(expected[names[name]], abs=1e-5)


def test_nmi_equals_that_of_pytorch_metric_learning_on_the_same_clusters():
    peer = pytest.importorskip("pytorch_metric_learning.utils.accuracy_calculator")
    features, labels = clustered([20] * 10)
    calculator = peer.AccuracyCalculator(("NMI",), k=1, kmeans_func=k_means, device=torch.device("cpu"))
    torch.manual_seed(0)
    expected = calculator.get_accuracy(normalize(torch.tensor(features).float()), torch.tensor(labels))["NMI"]
    assert scored(features, [20] * 10, ["nmi"])["nmi"][0] == pytest.approx(expected)


@given(SIZES, st.integers(1, 6), st.integers(0, 100))
def test_nmi_without_each_class_matches_scikit_learn(sizes, count, seed):
    labels = np.arange(len(sizes)).repeat(sizes)
    clusters = np.random.default_rng(seed).integers(count, size=len(labels))
    score, without = NMI().score_clusters(clusters, labels)
    kept = [labels >= 0, *(labels != label for label in range(len(sizes)))]
    expected = [normalized_mutual_info_score(labels[rows], clusters[rows]) for rows in kept]
    assert [score, *without] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("tile", [32, 1920])
@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_features_that_all_point_one_way_retrieve_nothing(monkeypatch, tile, scale):
    monkeypatch.setattr(search, "TILE", tile)
    monkeypatch.setattr(search, "GROUP", 4)
    rng = np.random.default_rng(0)
    features = scale * rng.uniform(1, 3, (150, 1)) * rng.normal(size=64)
    assert [score for score, _ in scored(features, [10] * 15).values()] == [0] * 4


@given(st.integers(33, 120), st.integers(1, 16), st.booleans())
def test_tiles_find_what_a_whole_matrix_does(count, depth, is_smooth):
    generator = torch.Generator().manual_seed(count)
    vectors = torch.randn(count, 6, generator=generator)
    # Along a walk, each tile beats the one before, and the queues overflow.
    vectors = normalize(vectors.cumsum(0) if is_smooth else vectors)
    labels = torch.randint(9, (count,), generator=generator).sort().values
    cosines = (vectors @ vectors.T).fill_diagonal_(-torch.inf)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "TILE", 16)
        patch.setattr(search, "GROUP", 4)
        found = torch.cat(list(search.Gallery(vectors, labels).nearest(depth)))
    assert all(len(set(row)) == depth for row in found.tolist())
    assert torch.allclose(cosines.gather(1, found), cosines.topk(depth).values, atol=2e-6)


@pytest.mark.parametrize("clusters", [5, 300])
def test_k_means_finds_clear_clusters(clusters):
    features, labels = clustered([4] * clusters, dimensions=32, spread=0.01)
    torch.manual_seed(0)
    assert normalized_mutual_info_score(labels, k_means(torch.tensor(features).float(), clusters)) > 0.99


def test_k_means_copes_with_equal_points_and_refuses_too_few():
    assert k_means(torch.ones(6, 2), 6).tolist() == [0] * 6
    with pytest.raises(FsbenchError, match="7 clusters need as many points, and there are 6"):
        k_means(torch.ones(6, 2), 7)


def test_the_interval_is_the_textbook_jackknife():
    without = np.random.default_rng(0).uniform(size=12)
    estimates = estimate_classes([pseudo_values(0.4, without)], [5] * 12)
    assert estimates.means == pytest.approx([0.4])
    assert estimates.usual.matrix[0, 0] == pytest.approx(11 / 12 * ((without - without.mean()) ** 2).sum())
    assert estimates.usual.freedom == 11


def test_the_rotations_of_a_class_count_as_one():
    values = np.random.default_rng(0).uniform(size=9)
    upright, turned = (
        estimate_classes([values], [5] * 9),
        estimate_classes([values.repeat(4)], [5] * 36, np.arange(36) // 4),
    )
    assert turned.usual.matrix == pytest.approx(upright.usual.matrix)


@pytest.mark.parametrize("sizes", [[5] * 7, [1000] + [5] * 40])
def test_too_few_classes_get_no_interval(sizes):
    estimates = estimate_classes([np.linspace(0, 1, len(sizes))], sizes)
    assert estimates.usual is None
    assert "at least 8 classes" in estimates.reason
