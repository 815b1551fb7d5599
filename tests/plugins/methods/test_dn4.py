from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity, cross_entropy

from fsbench import Episodes, FsbenchError
from fsbench_plugins.methods.dn4 import DN4
from fsbench_plugins.methods.parts import query_blocks
from trained_methods import SHOTS, assert_same_scores, assert_same_training, episodes_of


def image_to_class(support, labels, queries, neighbours=3):
    scores = torch.zeros(len(queries), len(labels.unique()), dtype=torch.float64)
    for label in labels.unique():
        pool = torch.cat([image.flatten(1).T for image in support[labels == label]])
        for index, query in enumerate(queries):
            cosines = cosine_similarity(query.flatten(1).T[:, None], pool, dim=2)
            scores[index, label] = cosines.topk(neighbours).values.sum()
    return scores


@settings(max_examples=10)
@given(SHOTS, st.integers(1, 6))
def test_agrees_with_a_plain_loop(shots, neighbours):
    method, tensors = DN4(neighbours=neighbours), episodes_of(shots, (4, 2, 3), queries=3)
    scores = partial(image_to_class, neighbours=neighbours)
    assert_same_scores(method, scores, tensors)
    assert_same_training(method, lambda *episode: cross_entropy(scores(*episode[:3]), episode[3]), tensors)


def test_equal_and_zero_descriptors_each_count():
    support, labels, queries, _ = episodes_of([1, 3], (2, 2, 2))
    assert_same_scores(DN4(), image_to_class, ((support > 0).double(), labels, (queries > 0).double()))


def test_queries_may_be_split_into_blocks(monkeypatch):
    monkeypatch.setattr(query_blocks, "CPU_VALUES", 1)
    assert_same_scores(DN4(), image_to_class, episodes_of([1, 3, 2], (4, 2, 2)))


def test_a_class_with_too_few_descriptors_is_an_error():
    with pytest.raises(FsbenchError, match="`neighbours` is 3, but a class's support has only 2"):
        DN4().predict(Episodes.of(*episodes_of([2, 5], (4, 1, 1))[:3]))
