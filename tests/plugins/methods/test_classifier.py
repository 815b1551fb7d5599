import pytest
import torch
from hypothesis import given
from torch.nn.functional import cosine_similarity, cross_entropy
from torch.testing import assert_close

from fsbench_plugins.methods.classifier import Classifier
from trained_methods import SHOTS, assert_same_scores, class_means, episodes_of, with_head

LABELS = torch.tensor([0, 3, 1, 1, 2])


@pytest.fixture
def features():
    return torch.randn(5, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


@given(SHOTS)
def test_a_query_is_scored_by_its_cosine_to_each_class_mean(shots):
    def reference(support, labels, queries):
        return cosine_similarity(queries[:, None], class_means(support, labels), dim=2)

    assert_same_scores(Classifier(), reference, episodes_of(shots, (6,)))


def test_the_linear_loss_is_that_of_a_softmax_classifier(features):
    method = with_head(Classifier(), (6,))
    logits = features @ method.head.weight.T + method.head.bias
    assert_close(method.batch_loss(features, LABELS), cross_entropy(logits, LABELS))


def test_cosine_logits_are_scaled_and_have_a_length_for_each_class(features):
    method = with_head(Classifier(logits="cosine", scale=3), (6,))
    lengths, directions = method.head.parameters()
    logits = 3 * lengths.T * cosine_similarity(features[:, None], directions, dim=2)
    assert_close(method.batch_loss(features, LABELS), cross_entropy(logits, LABELS))
