import torch
from hypothesis import given
from torch.nn.functional import cross_entropy

from fsbench import Episodes
from fsbench_plugins.methods.feat import FEAT
from trained_methods import SHOTS, assert_same_scores, assert_same_training, class_means, episodes_of, with_head


def attended(head, items):
    queries, keys, values = (items @ weight.T for weight in head.inward.weight.chunk(3))
    attention = (queries @ keys.T / items.shape[1] ** 0.5).softmax(1)
    return head.norm(items + head.outward(attention @ values))


@given(SHOTS)
def test_agrees_with_a_plain_loop(shots):
    method = with_head(FEAT(temperature=4, contrastive_temperature=2, contrastive_weight=0.3), (6,))

    def scores(support, labels, queries):
        return -(queries[:, None] - attended(method.head, class_means(support, labels))).square().sum(2) / 4

    def loss(support, labels, queries, query_labels):
        items, classes = torch.cat([support, queries]), torch.cat([labels, query_labels])
        centres = torch.stack([attended(method.head, items[classes == label]).mean(0) for label in labels.unique()])
        contrastive = cross_entropy(-(items[:, None] - centres).square().sum(2) / 2, classes)
        return cross_entropy(scores(support, labels, queries), query_labels) + 0.3 * contrastive

    assert_same_scores(method, scores, episodes_of(shots, (6,)))
    assert_same_training(method, loss, episodes_of(shots, (6,)), method.head.parameters())


def test_dropout_acts_in_training_only():
    method, episodes = with_head(FEAT(), (6,)), Episodes.of(*episodes_of([2, 2], (6,))[:3])
    assert torch.equal(method.predict(episodes), method.predict(episodes))
    method.head.train()
    assert not torch.equal(method.predict(episodes), method.predict(episodes))
