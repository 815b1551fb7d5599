from hypothesis import given
from torch.nn.functional import cosine_similarity, cross_entropy

from fsbench_plugins.methods.meta_baseline import MetaBaseline
from trained_methods import SHOTS, assert_same_scores, assert_same_training, class_means, episodes_of, with_head


@given(SHOTS)
def test_agrees_with_a_plain_loop(shots):
    method, tensors = with_head(MetaBaseline(), (6,)), episodes_of(shots, (6,))
    (scale,) = method.head.parameters()

    def scores(support, labels, queries):
        return scale * cosine_similarity(queries[:, None], class_means(support, labels), dim=2)

    assert_same_scores(method, scores, tensors)
    assert_same_training(method, lambda *episode: cross_entropy(scores(*episode[:3]), episode[3]), tensors, [scale])
