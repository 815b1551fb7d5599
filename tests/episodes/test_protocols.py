"""The protocols in whole runs."""

import numpy as np
import pytest

import fsbench
from fsbench import Layout, Method, Protocol
from fsbench.suite.model import read_suite
from fsbench.suite.rows import rows_of
from samples import blobs


def suite(protocol, dataset=None, method="protonet"):
    return {"benchmarks": {"b": {"dataset": dataset or blobs(), "protocol": protocol, "entries": [{"method": method}]}}}


def test_an_uneven_table_leaves_the_even_rows_ids_alone():
    def ids(**options):
        benchmark = read_suite(suite({"name": "episodes", **options}, "digits")).benchmarks["b"]
        return rows_of(benchmark).listing.entries[0].rows

    both = ids(dirichlet=["even", 2])
    assert both.pop("5-way 1-shot Dirichlet(2)") != both["5-way 1-shot"]
    assert both == ids()


def test_a_method_that_counts_on_even_queries_loses_on_uneven_ones():
    class Balances(Method):
        transductive = True

        def predict(self, episodes):
            scores = -fsbench.squared_distances(episodes.queries, episodes.prototypes)
            for _ in range(20):
                scores = scores.log_softmax(1).log_softmax(2)
            return scores

    protocol = {"name": "episodes", "shots": 5, "episodes": 200, "dirichlet": ["even", 2]}
    table = fsbench.run(suite(protocol, blobs(per_class=100), Balances), progress=False)
    even, uneven = table["mean"]
    assert even > uneven + 5
    assert table["ci_total"].notna().all()


def test_variable_episodes_score_as_a_plain_loop_does():
    from fsbench.data.pool import open_pool
    from fsbench.episodes.variable import VariableEpisodes

    features, labels = blobs(spread=2)
    rows, accuracies = features[open_pool(fsbench.Split(features, labels)).order], []
    for draw in VariableEpisodes(episodes=40, max_support=30).draws([30] * 8):
        for support, own, queries, truth in zip(
            draw.support, draw.support_labels, draw.queries, draw.query_labels, strict=True
        ):
            means = np.array([rows[support[own == label]].mean(0) for label in range(own.max() + 1)])
            accuracies.append(np.mean(np.linalg.norm(rows[queries, None] - means, axis=2).argmin(1) == truth))
    protocol = {"name": "variable-episodes", "episodes": 40, "max_support": 30}
    table = fsbench.run(suite(protocol, (features, labels)), progress=False)
    assert table["mean"][0] == pytest.approx(100 * np.mean(accuracies), abs=1e-3)


def test_by_default_a_protocol_gives_the_usual_interval_and_a_reason():
    scores, layout = np.random.default_rng(0).random((2, 30)), Layout("", (), ())
    estimates = Protocol().estimates(scores, layout)
    assert np.diag(estimates.usual.matrix) == pytest.approx(scores.var(1, ddof=1) / 30)
    assert estimates.images is None and estimates.reason
    assert Protocol().estimates(scores[:1, :1], layout).usual is None
