"""DONE, imprinting and the SGD head, against worked examples, NumPy and torch's own optimiser."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from torch.nn.functional import cross_entropy, linear
from torch.testing import assert_close

from fsbench import Classifier, Episodes, FsbenchError
from fsbench_plugins.methods.done import DONE, quantile_normalised, reference_values
from fsbench_plugins.methods.imprinting import Imprinting
from fsbench_plugins.methods.sgd_head import SGDHead

TRAINED = Classifier.of([[-3, -1, 1, 3], [0, 4, 2, 8], [-2, 6, -4, 5]], [0.1, -0.2, 0.4])
X = [0.5, 0, 9, 2]


def row(method, *shots, classifier=TRAINED):
    method.classifier, support = classifier, torch.tensor([shots], dtype=torch.float32)
    weights, biases = method.new_rows(Episodes.of(support, torch.zeros(1, len(shots), dtype=int), support), adds=True)
    return weights[0, 0], biases[0, 0]


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def test_both_references():
    assert reference_values(TRAINED, "flatten").tolist() == near([-2.625, 0.125, 2.875, 5.625])
    by_rank = reference_values(TRAINED, "rank_mean")
    assert by_rank.tolist() == near([-7 / 3, -1 / 3, 10 / 3, 17 / 3])
    assert by_rank.mean().item() == near(19 / 12)
    assert row(DONE(reference="rank_mean"), X)[0].tolist() == near([-1 / 3, -7 / 3, 17 / 3, 10 / 3])


def test_one_shot():
    weight, bias = row(DONE(), X)
    assert [*weight.tolist(), bias.item()] == near([0.125, -2.625, 5.625, 2.875, 0.1])
    x = torch.tensor(X)
    assert [*TRAINED.scores(x).tolist(), (weight @ x + bias).item()] == near([13.6, 33.8, -26.6, 56.5375])
    for rising in x.exp(), 3 * x - 7, x.sqrt():
        assert torch.equal(row(DONE(), rising.tolist())[0], weight)


def test_shots_are_averaged_before_they_are_ranked():
    assert row(DONE(), X, [4.5, 1, 1, 0])[0].tolist() == near([2.875, -2.625, 5.625, 0.125])


def test_ties():
    assert row(DONE(), [0, 0, 5, 0])[0].tolist() == near([-2.625, 0.125, 5.625, 2.875])
    assert row(DONE(ties="mean"), [0, 0, 5, 0])[0].tolist() == near([0.125, 0.125, 5.625, 0.125])


def test_the_bias_is_the_mean_of_the_two_middle_ones_or_zero():
    assert row(DONE(), X, classifier=Classifier.of(torch.eye(4), [1, 2, 3, 4]))[1] == 2.5
    assert row(DONE(), X, classifier=Classifier.of(torch.eye(4)))[1] == 0


@pytest.mark.parametrize(("classes", "dimensions"), [(1, 1), (3, 49), (7, 98), (2, 196), (1, 30)])
def test_the_pooled_reference_is_numpys_quantiles(classes, dimensions):
    weight = (trained := Classifier.at_random(classes, dimensions, torch.device("cpu"))).weight
    intact, expected = weight.clone(), np.quantile(weight.numpy(), (np.arange(dimensions) + 0.5) / dimensions)
    assert reference_values(trained, "flatten").tolist() == near(expected.tolist())
    assert torch.equal(weight, intact)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12))
def test_a_row_is_the_reference_in_the_order_of_the_activations(activations):
    x, values = torch.tensor(activations, dtype=torch.float32), torch.arange(1.0, len(activations) + 1)
    assert quantile_normalised(x, values).tolist() == rankdata(activations, "ordinal").tolist()
    assert quantile_normalised(x, values, shares_ties=True).tolist() == near(rankdata(activations, "average").tolist())


def test_imprinting():
    old = Classifier.of([[3, 4], [0, -15]], [1, 2])
    weight, bias = row(method := Imprinting(), [3, 4], [10, 0], classifier=old)
    assert [*weight.tolist(), bias.item()] == near([0.894427, 0.447214, 0])
    assert method.old_rows().weight.flatten().tolist() == near([0.6, 0.8, 0, -1])
    assert not method.old_rows().bias.any()

    weight, bias = row(method := Imprinting(cosine=False), [3, 4], [10, 0], classifier=old)
    assert [*weight.tolist(), bias.item()] == near([8.94427, 4.47214, 1.5])
    assert method.old_rows() is old


@pytest.mark.parametrize(("dimensions", "batch_size"), [(20, 32), (20, 5), (3, 32), (3, 5)])
@pytest.mark.parametrize(("init", "adds"), [("zeros", False), ("done", False), ("done", True)])
def test_the_sgd_head_takes_the_steps_of_torchs_sgd(dimensions, batch_size, init, adds):
    support = torch.randn(2, 12, dimensions, generator=torch.Generator().manual_seed(0))
    labels, old = torch.arange(3).repeat_interleave(4), Classifier.at_random(4, dimensions, torch.device("cpu"))

    def episodes():
        return Episodes.of(support, labels.expand(2, -1), support)

    def rows(method):
        method.classifier = old
        return method.new_rows(episodes(), adds)

    found = rows(SGDHead(init=init, epochs=4, batch_size=batch_size))
    start, noise = rows(DONE()), episodes()
    orders = [noise.rand(12).argsort(1) for _ in range(4)]
    for trial in range(2):
        weight, bias = ((part[trial] * (init == "done")).requires_grad_() for part in start)
        optimizer = torch.optim.SGD([weight, bias], lr=0.1)
        for batch in (batch for order in orders for batch in order[trial].split(batch_size)):
            x = support[trial, batch]
            optimizer.zero_grad()
            cross_entropy(torch.cat([linear(x, weight, bias), *[old.scores(x)] * adds], 1), labels[batch]).backward()
            optimizer.step()
        assert_close((found[0][trial], found[1][trial]), (weight, bias), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("shots", "lr", "epochs"), [(1, 0.01, 20), (10, 0.1, 2)])
def test_the_sgd_heads_defaults_follow_the_shots(shots, lr, epochs, monkeypatch):
    monkeypatch.setattr("fsbench_plugins.methods.sgd_head.INFERENCES_PER_CLASS", 20)
    support = torch.randn(1, 2 * shots, 4, generator=torch.Generator().manual_seed(0))
    episodes = Episodes.of(support, torch.arange(2).repeat(1, shots), support)
    assert torch.equal(SGDHead().predict(episodes), SGDHead(lr=lr, epochs=epochs).predict(episodes))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([[1, 2]], "shape"),
        ([[[1, 2]], [1, 2]], "2 biases"),
        ([[[1, 2]], None, ["a", "b"]], "2 class names"),
        ([[[np.nan]]], "NaN"),
    ],
)
def test_a_classifier_is_checked(parts, message):
    with pytest.raises(FsbenchError, match=message):
        Classifier.of(*parts)
