from functools import partial

import pytest
import torch
from hypothesis import given, settings
from torch.nn.functional import cross_entropy, one_hot

from fsbench_plugins.methods.parts import query_blocks
from fsbench_plugins.methods.relation_network import RelationNetwork
from trained_methods import SHOTS, assert_same_scores, assert_same_training, class_means, episodes_of, with_head


def stacked_pairs(head, support, labels, queries):
    pairs = torch.stack([torch.cat([mean, query]) for query in queries for mean in class_means(support, labels)])
    return head.rest(head.first(pairs)).view(len(queries), -1)


@pytest.mark.parametrize("shape", [(3, 1, 1), (3, 4, 4), (3, 5, 9)])
@settings(max_examples=5)
@given(SHOTS)
def test_agrees_with_stacking_each_pair(shape, shots):
    method = with_head(RelationNetwork(width=4), shape)
    assert_same_scores(method, partial(stacked_pairs, method.head), episodes_of(shots, shape))


def test_queries_may_be_split_into_blocks(monkeypatch):
    monkeypatch.setattr(query_blocks, "CPU_VALUES", 1)
    method = with_head(RelationNetwork(width=4), (3, 4, 4))
    assert_same_scores(method, partial(stacked_pairs, method.head), episodes_of([1, 2], (3, 4, 4)))


@pytest.mark.parametrize("loss", ["mse", "cross-entropy"])
def test_training_normalises_over_all_pairs(loss, monkeypatch):
    monkeypatch.setattr(query_blocks, "CPU_VALUES", 1)
    method = with_head(RelationNetwork(width=4, loss=loss), (3, 4, 4))
    method.head.train()

    def reference(support, labels, queries, query_labels):
        scores = stacked_pairs(method.head, support, labels, queries)
        if loss == "mse":
            return (scores.sigmoid() - one_hot(query_labels, 3)).square().mean()
        return cross_entropy(scores, query_labels)

    one_episode = [tensor[:1] for tensor in episodes_of([2, 1, 3], (3, 4, 4))]
    assert_same_training(method, reference, one_episode, method.head.parameters())
