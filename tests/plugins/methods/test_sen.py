import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity, cross_entropy
from torch.testing import assert_close

import fsbench
from fsbench import Episodes
from fsbench_plugins.methods.protonet import ProtoNet
from fsbench_plugins.methods.ring_protonet import RingProtoNet
from fsbench_plugins.methods.sen import SEN, dissimilarities
from samples import pictures
from trained_methods import SHOTS, assert_same_scores, assert_same_training, class_means, episodes_of

FORMULAS = {
    "sqeuclid": lambda euclid, cosine, norms, epsilon: euclid,
    "euclid": lambda euclid, cosine, norms, epsilon: euclid.sqrt(),
    "cosine": lambda euclid, cosine, norms, epsilon: cosine,
    "sen": lambda euclid, cosine, norms, epsilon: (euclid + epsilon * norms).sqrt(),
    "sen_sum": lambda euclid, cosine, norms, epsilon: euclid.sqrt() + epsilon * norms.sqrt(),
    "sen_cosine": lambda euclid, cosine, norms, epsilon: (cosine + epsilon * norms).clamp_min(1e-12).sqrt(),
}
FIRST_CLASS = torch.tensor([[0]])


def vectors(*rows):
    return torch.tensor([rows], dtype=torch.float64, requires_grad=True)


def one_shot(support, query):
    return Episodes.of(support, torch.arange(support.shape[1])[None], query)


def near(expected):
    return pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("measure", "epsilons", "expected"),
    [
        ("sqeuclid", (0, 0), [25, 13]),
        ("sen", (1, -1e-7), [7.071068, 3.605551]),
        ("sen", (1, -0.5), [7.071068, 2.915476]),
        ("sen_sum", (1, -0.5), [10, 2.105551]),
        ("sen_cosine", (1, -0.5), [5, 0]),  # The second radicand is -4.3.
    ],
)
def test_worked_dissimilarities(measure, epsilons, expected):
    found = dissimilarities(measure, vectors((3, 4)), vectors((6, 8), (0, 2)), torch.tensor(epsilons))
    assert found.flatten().tolist() == near(expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (SEN(), 3.496295),
        (SEN(eps_neg=-0.5), 4.171147),
        (SEN(eps_pos=0, eps_neg=0), 1.615967),
        (SEN(train_metric="euclid"), 1.615967),
        (SEN(train_metric="sqeuclid"), 12.000006),
        (ProtoNet(), 12.000006),
    ],
)
def test_worked_losses(method, expected):
    episodes = one_shot(vectors((6, 8), (0, 2)), vectors((3, 4)))
    assert method.episode_loss(episodes, FIRST_CLASS).item() == near(expected)


def test_worked_gradient():
    query = vectors((3, 4))
    SEN().episode_loss(one_shot(vectors((6, 8), (0, 2)), query), FIRST_CLASS).backward()
    assert query.grad.flatten().tolist() == near([-1.629641, -1.634967])


@torch.no_grad()
def test_the_norm_term_can_change_an_answer():
    episodes = one_shot(vectors((0.6, 0.8), (5, 0)), vectors((3, 4)))
    assert SEN(test_metric="sqeuclid").predict(episodes).flatten().tolist() == near([-16, -20])
    assert SEN().predict(episodes).flatten().tolist() == near([-5.656854, -4.472136])


@pytest.mark.parametrize("measure", FORMULAS)
@pytest.mark.parametrize("point", [(3, 4), (0, 0)])
def test_a_query_on_its_prototype_has_a_finite_gradient(measure, point):
    support, query = vectors(point, (5, 0)), vectors(point)
    SEN(train_metric=measure).episode_loss(one_shot(support, query), FIRST_CLASS).backward()
    assert support.grad.isfinite().all() and query.grad.isfinite().all()


def test_training_keeps_small_distances_between_long_vectors():
    torch.manual_seed(0)
    prototypes = 108 * torch.nn.functional.normalize(torch.randn(1, 40, 256), dim=2)
    queries = (prototypes + 1e-3 * torch.randn_like(prototypes)).requires_grad_()
    found = dissimilarities("euclid", queries, prototypes, 0)[0].diagonal()
    assert_close(found, (queries - prototypes).norm(dim=2)[0], rtol=1e-4, atol=0)


@given(SHOTS, st.sampled_from(list(FORMULAS)), st.sampled_from(list(FORMULAS)))
def test_agrees_with_a_plain_loop(shots, train_metric, test_metric):
    method = SEN(train_metric=train_metric, test_metric=test_metric, alpha=3, eps_pos=0.7, eps_neg=-0.2, eps_test=2)

    def logit(measure, z, c, epsilon):
        parts = (z - c).square().sum(), 1 - cosine_similarity(z, c, dim=0), (z.norm() - c.norm()).square()
        return -3 * FORMULAS[measure](*parts, epsilon)

    def scores(support, labels, queries):
        return torch.tensor([[logit(test_metric, z, c, 2) for c in class_means(support, labels)] for z in queries])

    def loss(support, labels, queries, query_labels):
        means = list(enumerate(class_means(support, labels)))
        rows = [
            torch.stack([logit(train_metric, z, c, 0.7 if k == own else -0.2) for k, c in means])
            for z, own in zip(queries, query_labels, strict=True)
        ]
        return cross_entropy(torch.stack(rows), query_labels)

    with torch.no_grad():
        assert_same_scores(method, scores, episodes_of(shots, (6,)))
    assert_same_training(method, loss, episodes_of(shots, (6,)))


def test_worked_ring_term():
    support, query = vectors((3, 4)), vectors((0, 1))  # With one class, the cross-entropy is zero.
    loss = RingProtoNet(ring_weight=1, ring_radius=2).episode_loss(one_shot(support, query), FIRST_CLASS)
    loss.backward()
    assert loss.item() == near(2.5)
    assert torch.cat([support.grad, query.grad]).flatten().tolist() == near([0.9, 1.2, 0, -0.5])


def test_a_learned_radius_starts_at_the_first_mean_norm_even_after_resuming():
    first, resumed = RingProtoNet(ring_weight=1), RingProtoNet(ring_weight=1)
    for method in first, resumed:
        method.attach(None, method.build_head((2,), 1))
    assert first.episode_loss(one_shot(vectors((3, 4)), vectors((0, 1))), FIRST_CLASS).item() == near(2)
    resumed.head.load_state_dict(first.head.state_dict())
    loss = resumed.episode_loss(one_shot(vectors((6, 8)), vectors((0, 10))), FIRST_CLASS)
    loss.backward()
    assert (loss.item(), resumed.head.change.grad.item()) == near((24.5, -7))


@pytest.mark.parametrize("parameter", ["eps_pos", "eps_neg", "eps_test"])
def test_an_epsilon_of_minus_one_is_refused_before_any_training(parameter, monkeypatch):
    monkeypatch.setattr("fsbench.jobs.train.Train.compute", lambda *_: pytest.fail("it trained"))
    entries = [{"method": each, "train": {"steps": 1}} for each in ("protonet", {"name": "sen", parameter: -1})]
    with pytest.raises(fsbench.FsbenchError, match=f"{parameter}: -1 won't do: it should be greater than -1"):
        fsbench.evaluate(entries, pictures(), backbone="conv4")
