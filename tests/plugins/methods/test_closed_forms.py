"""Methods without gradient steps, against plain versions of their formulas for one episode."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity, normalize, one_hot

from frozen_methods import assert_matches, build, class_means, scores_of, task
from fsbench_plugins.methods import laplacianshot


@st.composite
def tasks(draw):
    shots = draw(st.lists(st.integers(1, 5), min_size=2, max_size=6))
    queries = [draw(st.integers(2 if label == 0 else 0, 8)) for label in range(len(shots))]
    return task(shots, queries, dimensions=draw(st.sampled_from([4, 40])), seed=draw(st.integers(0, 999)))


def cosines(points, centres):
    return cosine_similarity(points[:, None], centres, dim=2)


@given(tasks())
def test_protonet(parts):
    assert_matches(build("protonet", scale=3), lambda s, y, q: -3 * torch.cdist(q, class_means(s, y)) ** 2, parts)


def test_simpleshot_centres_on_the_base_classes():
    method, base = build("simpleshot"), torch.rand(30, 12)
    method.observe_base(base, None)

    def reference(support, labels, queries):
        support, queries = (normalize(each - base.mean(0)) for each in (support, queries))
        return -(torch.cdist(queries, class_means(support, labels)) ** 2)

    assert_matches(method, reference, task())


@pytest.mark.parametrize("name", ["simpleshot", "laplacianshot"])
def test_without_base_classes_nothing_is_centred_and_the_row_says_so(name):
    method, features = build(name), torch.rand(5, 3)
    method.observe_base(None, None)
    torch.testing.assert_close(method.transform(features), normalize(features))
    assert method.notes == ["not centred: there is no training split"]


@given(tasks())
def test_nearest_neighbour(parts):
    def reference(support, labels, queries):
        return torch.stack([-(torch.cdist(queries, support[labels == c]).amin(1) ** 2) for c in labels.unique()], 1)

    assert_matches(build("nearest-neighbour"), reference, parts)


@given(tasks(), st.integers(0, 3))
def test_soft_k_means(parts, steps):
    def reference(support, labels, queries):
        centres = class_means(support, labels)
        for _ in range(steps):
            shares = torch.cat([one_hot(labels), (-0.2 * torch.cdist(queries, centres) ** 2).softmax(1)])
            centres = shares.T @ torch.cat([support, queries]) / shares.sum(0)[:, None]
        return -0.2 * torch.cdist(queries, centres) ** 2

    assert_matches(build("soft-k-means", steps=steps, temperature=0.2), reference, parts)


def shifted(support, queries):
    support, queries = normalize(support), normalize(queries)
    return support, queries + support.mean(0) - queries.mean(0)


@given(tasks(), st.sampled_from([1, 3, 8, None]))
def test_bd_cspn(parts, most):
    def reference(support, labels, queries):
        support, queries = shifted(support, queries)
        means, rectified = class_means(support, labels), []
        sureness, guesses = cosines(queries, means).max(1)
        for label, mean in enumerate(means):
            joining = queries[guesses == label][sureness[guesses == label].argsort(descending=True)[:most]]
            members = torch.cat([support[labels == label], joining])
            rectified.append((10 * cosine_similarity(members, mean[None])).softmax(0) @ members)
        return cosines(queries, torch.stack(rectified))

    assert_matches(build("bd-cspn", pseudo_labels=most), reference, parts)


@given(tasks(), st.integers(1, 5), st.sampled_from(["across-classes", "none"]))
def test_laplacianshot(parts, neighbours, rectification):
    def reference(support, labels, queries):
        centres, queries = class_means(normalize(support), labels), normalize(queries)
        if rectification != "none":
            points = torch.cat(shifted(support, queries))
            queries, sureness = points[len(support) :], (10 * cosines(points, centres)).softmax(1)
            classes = torch.cat([labels, sureness[len(support) :].argmax(1)])
            centres = class_means(points * sureness.gather(1, classes[:, None]), classes)
        nearest = torch.cdist(queries, queries).argsort(1)[:, 1:neighbours]
        scores = own = -(torch.cdist(queries, centres) ** 2)
        for _ in range(20):
            scores = own + scores.softmax(1)[nearest].sum(1)
        return scores

    assert_matches(build("laplacianshot", neighbours=neighbours, rectification=rectification), reference, parts)


def test_neighbours_are_found_across_blocks(monkeypatch):
    monkeypatch.setattr(laplacianshot, "QUERIES_AT_ONCE", 4)
    points = task()[2]
    expected = torch.cdist(points, points).argsort(2)[..., 1:4]
    assert torch.equal(laplacianshot.nearest_others(points, 3)[:, :, 0].permute(1, 2, 0), expected)


@pytest.mark.parametrize("dimensions", [4, 40])
@pytest.mark.parametrize("signed", [False, True])
def test_pt_map(dimensions, signed):
    def prepared(features):
        features = normalize(features)
        powers = normalize(features.sign() * (features.abs() + 1e-6).sqrt())
        return normalize(powers - powers.mean(0))

    def reference(support, labels, queries):
        support, queries = prepared(support), prepared(queries)
        centres = class_means(support, labels)
        for _ in range(6):
            plan = (-2 * torch.cdist(queries, centres) ** 2).exp()
            for _ in range(100):
                plan = normalize(normalize(plan, p=1, dim=0), p=1, dim=1)
            shares = torch.cat([one_hot(labels), plan])
            centres = centres + 0.2 * (shares.T @ torch.cat([support, queries]) / shares.sum(0)[:, None] - centres)
        return plan.log()

    parts = [part if signed else part.abs() for part in task(queries=(9, 3, 7), dimensions=dimensions)]
    method = build("pt-map", steps=5, regularization=2)
    assert_matches(method, reference, parts, tolerance=2e-3)
    assert bool(getattr(method, "notes", [])) == signed


def test_pt_map_balances_the_classes_where_the_plain_kernel_would_underflow():
    support, labels, queries, _ = task(queries=(14, 2, 2), dimensions=100, spread=0.5)
    scores = scores_of(build("pt-map", centre=False, steps=3), support, labels, queries)
    torch.testing.assert_close(scores.exp().sum(1), torch.full((2, 3), 6.0), rtol=0.01, atol=0)
