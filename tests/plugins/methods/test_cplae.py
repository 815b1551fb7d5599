import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import cosine_similarity
from torch.testing import assert_close

import fsbench
from fsbench import Episodes
from fsbench_plugins.methods.cplae import CPLAE, views_of
from fsbench_plugins.methods.parts.attention import SetAttention
from trained_methods import class_means, with_head

BARE = {"ae": False, "project": False}


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def worked_episode():
    support, queries = torch.eye(2)[None], torch.tensor([[[0, 1], [1, 0], [-1, 1], [1, 1.0]]])
    return Episodes.of(support, torch.tensor([[0, 1]]), queries), torch.tensor([[1, 0, 1, 0]])


def even_episodes(ways, shots, each, width):
    torch.manual_seed(ways + shots + each)
    support, queries = (torch.randn(2, ways * n, width, dtype=torch.float64, requires_grad=True) for n in (shots, each))
    query_labels = torch.stack([torch.randperm(ways * each) % ways for _ in range(2)])
    return support, torch.arange(ways).repeat_interleave(shots).expand(2, -1), queries, query_labels


@torch.no_grad()
def test_worked_attention():
    attention, mixed = SetAttention(2, dropout=0.5).eval(), []
    attention.inward.weight.copy_(torch.eye(2).repeat(3, 1))
    attention.outward.register_forward_pre_hook(lambda _, inputs: mixed.extend(inputs))
    attention(torch.tensor([[[1, 0], [0, 1], [1, 1], [0, 0.0]]]))
    assert mixed[0].flatten().tolist() == near([0.669762, 0.5, 0.5, 0.669762, 0.669762, 0.669762, 0.5, 0.5])


@pytest.mark.parametrize(
    ("temperature", "expected"),
    [(1, np.mean([0.437783, 0.551690, 0.748573, 0.913514])), (1, 0.662890), (0.5, 0.438337)],
)
def test_worked_contrastive_loss(temperature, expected):
    method = CPLAE(**BARE, negatives=2, cpl_temperature=temperature)
    assert method.contrastive_loss(*worked_episode()).item() == near(expected)


@pytest.mark.parametrize(("weight", "expected"), [(0, 0.241288), (0.1, 0.307577)])
def test_worked_total_loss(weight, expected):
    method = CPLAE(**BARE, negatives=2, temperature=1, cpl_weight=weight)
    assert method.episode_loss(*worked_episode()).item() == near(expected)


@pytest.mark.parametrize(("each", "expected"), [(15, 3.218876), (6, 3.218876), (2, math.log(1 + 2 * 4))])
def test_equal_embeddings_count_the_negatives(each, expected):
    support, labels, queries, query_labels = even_episodes(5, 1, each, 3)
    episodes = Episodes.of(torch.ones_like(support), labels, torch.ones_like(queries))
    assert CPLAE(**BARE).contrastive_loss(episodes, query_labels).item() == near(expected)


def test_negatives_come_equally_from_each_other_class():
    _, labels, _, query_labels = even_episodes(3, 1, 8, 3)
    corners = torch.tensor([[1, 0], [0, 1], [-1, 0.0]])
    episodes = Episodes.of(corners[labels], labels, corners[query_labels])
    ends, middle = math.log(1 + 2 / math.e + 2 / math.e**2), math.log(1 + 4 / math.e)
    assert CPLAE(**BARE, negatives=2).contrastive_loss(episodes, query_labels).item() == near((2 * ends + middle) / 3)


@given(
    st.tuples(st.integers(2, 3), st.integers(1, 2), st.integers(1, 3)),
    st.sampled_from(["prototype", "support"]),
    st.booleans(),
    st.permutations(range(4)),
)
def test_the_contrastive_loss_agrees_with_a_plain_loop(shape, anchor, project, order):
    method = with_head(CPLAE(anchor=anchor, project=project, order=order, cpl_temperature=0.7), (2,))

    def loss(support, labels, queries, query_labels):
        queries = torch.cat([queries.chunk(4, dim=1)[view] for view in order], dim=1)
        queries, terms = method.head["projection"](queries) if project else queries, []
        for query, label in zip(queries, query_labels, strict=True):
            for own in class_means(support, labels)[label, None] if anchor == "prototype" else support[labels == label]:
                logits = cosine_similarity(own, torch.cat([query[None], queries[query_labels != label]])) / 0.7
                terms.append(logits.logsumexp(0) - logits[0])
        return torch.stack(terms).mean()

    tensors = even_episodes(*shape, 8)
    losses = method.contrastive_loss(Episodes.of(*tensors[:3]), tensors[3]), sum(map(loss, *tensors)) / 2
    assert_close(*losses)
    assert_close(*(torch.autograd.grad(each, [tensors[0], tensors[2]]) for each in losses))


def test_the_views():
    views = views_of(torch.tensor([[[[1, 2], [3, 4]]]]))
    assert [view.flatten().tolist() for view in views] == [[1, 2, 3, 4], [2, 1, 4, 3], [3, 4, 1, 2], [3, 1, 4, 2]]


def test_an_image_s_views_attend_to_each_other_alone():
    method, images = with_head(CPLAE(), (4,), nn.Flatten()), torch.randn(3, 1, 2, 2, dtype=torch.float64)
    alone = [method.head["attention"](torch.cat(views_of(image[None])).flatten(1)[None]) for image in images]
    assert_close(method.encode(images), torch.cat(alone).flatten(1))


def images(first, height, width):
    return np.random.default_rng(first).normal(size=(24, 1, height, width)).astype("f"), first + np.arange(24) // 8


def test_more_episodes_encode_no_more_images(monkeypatch, tmp_path):
    counts = []
    monkeypatch.setattr(nn.Flatten, "forward", lambda _, batch: counts.append(len(batch)) or batch.flatten(1))
    entry, totals = {"method": "cplae", "backbone": nn.Flatten(), "train": {"steps": 1}}, []
    for episodes in (2, 200):
        monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / str(episodes)))
        data = {"train": images(0, 3, 3), "test": images(10, 3, 3)}
        fsbench.evaluate(entry, data, ways=2, queries=2, episodes=episodes, progress=False)
        totals.append(sum(counts))
    assert totals[1] == 2 * totals[0] > 0


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"name": "cplae", "order": [0, 1, 1, 3]}, "each of 0, 1, 2 and 3 once"),
        ({"name": "cplae", "order": [0, 2, 1]}, "each of 0, 1, 2 and 3 once"),
        ({"name": "cplae"}, "these are 4×3. Crop them to squares"),
    ],
)
def test_nonsense_is_refused_before_any_training(method, message, monkeypatch):
    monkeypatch.setattr("fsbench.jobs.train.Train.compute", lambda *_: pytest.fail("it trained"))
    entries = [{"method": each, "train": {"steps": 1}} for each in ("protonet", method)]
    data = {"train": images(0, 3, 4), "test": images(10, 3, 4)}
    with pytest.raises(fsbench.FsbenchError, match=message):
        fsbench.evaluate(entries, data, backbone=nn.Conv2d(1, 2, 1), ways=2, queries=2, progress=False)
