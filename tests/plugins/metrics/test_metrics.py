import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import fsbench
from fsbench_plugins.metrics.accuracy import Accuracy
from fsbench_plugins.metrics.balanced_accuracy import BalancedAccuracy
from fsbench_plugins.metrics.macro_f1 import MacroF1
from fsbench_plugins.metrics.top_k import TopK
from samples import blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@st.composite
def episodes(draw):
    """Few queries, so that some classes have none, and few levels of score, so that ties are common."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    ways, queries, levels = draw(st.integers(3, 7)), draw(st.integers(1, 12)), draw(st.sampled_from([2, 3, 1000]))
    scores = rng.integers(levels, size=(2, queries, ways)).astype(np.float32)
    return torch.from_numpy(scores), torch.from_numpy(rng.integers(ways, size=(2, queries)))


@given(episodes())
def test_metrics_of_the_predicted_class_match_scikit_learn(batch):
    scores, labels = batch
    pairs = list(zip(labels.numpy(), scores.numpy().argmax(2), strict=True))
    assert Accuracy().score(*batch).tolist() == pytest.approx([reference.accuracy_score(*pair) for pair in pairs])
    balanced = [reference.balanced_accuracy_score(*pair) for pair in pairs]
    assert BalancedAccuracy().score(*batch).tolist() == pytest.approx(balanced)
    assert MacroF1().score(*batch).tolist() == pytest.approx([reference.f1_score(*p, average="macro") for p in pairs])


@given(episodes(), st.integers(1, 8))
def test_top_k_matches_scikit_learn(batch, k):
    ways = batch[0].shape[2]
    # scikit-learn gives ties to the higher label, so it gets the classes in reverse.
    expected = [
        reference.top_k_accuracy_score(ways - 1 - labels, scores.flip(1), k=k, labels=range(ways))
        for scores, labels in zip(*batch, strict=True)
    ]
    assert TopK(k=k).score(*batch).tolist() == pytest.approx(expected)
    assert torch.equal(TopK(k=1).score(*batch), Accuracy().score(*batch))


@pytest.mark.parametrize(
    ("metric", "chance"), [(Accuracy(), 0.2), (BalancedAccuracy(), 0.2), (TopK(k=3), 0.6), (MacroF1(), 1 / 15)]
)
def test_equal_scores_earn_no_more_than_chance(metric, chance):
    assert metric.score(torch.zeros(1, 15, 5), torch.arange(5).repeat(1, 3)).item() == pytest.approx(chance)


def test_classes_that_are_ruled_out_are_not_all_among_the_top_k():
    scores = torch.tensor([0, -torch.inf, -torch.inf, -torch.inf]).expand(1, 4, 4)
    assert TopK(k=2).score(scores, torch.arange(4)[None]).item() == 0.5


def test_results_name_each_metric():
    metrics = ["accuracy", {"name": "top-k", "k": 2}, "balanced-accuracy", "macro-f1"]
    means = fsbench.evaluate("protonet", blobs(), metrics=metrics, episodes=50, progress=False).set_index("metric")[
        "mean"
    ]
    assert list(means.index) == ["accuracy", "top-2", "balanced-accuracy", "macro-f1"]
    assert means["top-2"] > means["accuracy"] == means["balanced-accuracy"] > means["macro-f1"]
