"""The written-out gradients, against autograd and torch's optimisers on the papers' losses."""

import pytest
import torch
from torch.nn.functional import cross_entropy, normalize
from torch.special import entr

from frozen_methods import assert_matches, assert_same_scores, build, class_means, scores_of, task
from fsbench import Episodes

LOGITS = {
    "cosine": lambda points, weights: normalize(points) @ normalize(weights).T,
    "squared-euclidean": lambda points, weights: -(points[:, None] - weights).square().sum(2) / 2,
    "euclidean": lambda points, weights: -(points[:, None] - weights).norm(dim=2),
}


def shannon(probabilities):
    return entr(probabilities).sum(-1).mean()


def tsallis(probabilities, alpha):
    return (1 - (probabilities**alpha).sum(-1)).mean() / (alpha - 1)


LOSSES = {
    "finetune": lambda fit, p: fit,
    "transductive-finetuning": lambda fit, p: fit + shannon(p),
    "tim": lambda fit, p: 0.1 * fit + 0.1 * shannon(p) - shannon(p.mean(0)),
    "alpha-tim": lambda fit, p: fit + tsallis(p, 5) - tsallis(p.mean(0), 5),
}


@pytest.mark.parametrize("unit", [True, False])
@pytest.mark.parametrize("distance", LOGITS)
@pytest.mark.parametrize("name", LOSSES)
def test_adam_on_the_papers_loss(name, distance, unit):
    temperature = 4 if unit else 0.5

    def reference(support, labels, queries):
        support, queries = (normalize(each) if unit else each for each in (support, queries))
        weights = class_means(support, labels).requires_grad_()
        optimizer = torch.optim.Adam([weights], lr=0.01)
        for _ in range(12):
            of_support, of_queries = (temperature * LOGITS[distance](each, weights) for each in (support, queries))
            optimizer.zero_grad()
            LOSSES[name](cross_entropy(of_support, labels), of_queries.softmax(1)).backward()
            optimizer.step()
        return temperature * LOGITS["cosine" if distance == "cosine" else "squared-euclidean"](queries, weights)

    method = build(name, steps=12, lr=0.01, temperature=temperature, distance=distance, normalize=unit)
    assert_matches(method, reference, task(), tolerance=1e-3)


@pytest.mark.parametrize(("shots", "alpha"), [(1, 2), (3, 5), (5, 7), (9, 7)])
def test_alpha_follows_the_shots(shots, alpha):
    parts = task(shots=[shots] * 3)[:3]
    chosen, given = (scores_of(build("alpha-tim", steps=5, lr=0.01, alpha=each), *parts) for each in (None, alpha))
    assert torch.equal(chosen, given)


def sgd(parameters, logits, support, labels, orders, size):
    optimizer = torch.optim.SGD(parameters, lr=0.01, momentum=0.9, dampening=0.9, weight_decay=0.001)
    for order in orders:
        for batch in order.split(size):
            optimizer.zero_grad()
            cross_entropy(logits(support[batch]), labels[batch]).backward()
            optimizer.step()


def linear_head(dimensions):
    weights, bias = torch.zeros(3, dimensions, requires_grad=True), torch.zeros(3, requires_grad=True)
    return [weights, bias], lambda points: points @ weights.T + bias


def cosine_head(dimensions):
    weights, gains = torch.zeros(3, dimensions + 1), torch.full((3,), 3**-0.5)
    weights[:, -1] = 3**-0.5
    parameters = [weights.requires_grad_(), gains.requires_grad_()]
    return parameters, lambda points: 2 * gains * (normalize(points) @ normalize(weights)[:, :-1].T)


@pytest.mark.parametrize("dimensions", [4, 30])
@pytest.mark.parametrize(("name", "head"), [("baseline", linear_head), ("baseline-plus-plus", cosine_head)])
@pytest.mark.parametrize("size", [4, None])
def test_sgd_in_the_span_is_sgd_on_the_features(name, head, dimensions, size):
    support, labels, queries, _ = task(dimensions=dimensions, episodes=1)
    same_noise = Episodes.of(support, labels, queries)
    parameters, logits = head(dimensions)
    sgd(parameters, logits, support[0], labels[0], [same_noise.rand(7)[0].argsort() for _ in range(20)], size or 7)
    assert_same_scores(
        scores_of(build(name, steps=20, batch_size=size), support, labels, queries)[0], logits(queries[0]).detach()
    )
