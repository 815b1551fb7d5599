import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity, nll_loss, one_hot
from torch.testing import assert_close

from fsbench import Episodes, FsbenchError, evaluate
from fsbench_plugins.methods.matching_networks import MatchingNetworks
from samples import blobs
from trained_methods import SHOTS, assert_same_scores, assert_same_training, episodes_of, with_head


def summed_votes(method, support, labels, queries):
    """The paper's class probabilities, query by query."""
    if method.full_context:
        both_ways = method.head.support_lstm(support)[0]
        support = support + both_ways[:, :6] + both_ways[:, 6:]
        queries = [in_context(method, support, query) for query in queries]
    attention = [(method.scale * cosine_similarity(query[None], support)).softmax(0) for query in queries]
    return torch.stack(attention) @ one_hot(labels).double()


def in_context(method, support, query):
    state, cell = query, torch.zeros_like(query)
    for _ in range(method.steps or len(support)):
        read = (support @ state).softmax(0) @ support
        output, cell = method.head.query_lstm(torch.cat([query, read]), (state, cell))
        state = output + query
    return state


@pytest.mark.parametrize("options", [{}, {"full_context": True}, {"full_context": True, "steps": 2, "scale": 20}])
@settings(max_examples=5)
@given(ways=st.integers(2, 4), shots=st.integers(1, 3))
def test_equal_shots_give_the_papers_loss(options, ways, shots):
    method = with_head(MatchingNetworks(**options), (6,))

    def loss(support, labels, queries, query_labels):
        return nll_loss(summed_votes(method, support, labels, queries).log(), query_labels)

    weights = list(method.head.parameters()) if options else []
    assert_same_training(method, loss, episodes_of([shots] * ways, (6,)), weights)


@given(SHOTS)
def test_votes_are_averaged_within_a_class(shots):
    method = MatchingNetworks(scale=5)

    def scores(support, labels, queries):
        return (summed_votes(method, support, labels, queries) / labels.bincount()).log()

    assert_same_scores(method, scores, episodes_of(shots, (6,)))


def test_a_class_does_not_win_by_its_size():
    support, labels = torch.tensor([[[1.0, 0]] + [[0, 1]] * 9]), torch.tensor([[0] + [1] * 9])
    assert MatchingNetworks().predict(Episodes.of(support, labels, support[:, :1])).argmax() == 0


def test_a_huge_scale_gives_the_nearest_neighbour_and_finite_scores():
    support, labels, queries, _ = episodes_of([2, 2, 2], (6,))
    scores = MatchingNetworks(scale=1e6).predict(Episodes.of(support.float(), labels, queries.float()))
    nearest = cosine_similarity(queries[:, :, None], support[:, None], dim=3).argmax(2)
    assert scores.isfinite().all()
    assert_close(scores.argmax(2), labels.gather(1, nearest))


def test_only_full_context_needs_training():
    assert evaluate("matching-networks", blobs(spread=0.1), episodes=5, progress=False)["mean"].min() == 100
    with pytest.raises(FsbenchError, match="only after its own training"):
        evaluate({"name": "matching-networks", "full_context": True}, blobs(), progress=False)


def test_steps_without_full_context_are_refused():
    with pytest.raises(ValueError, match="full_context"):
        MatchingNetworks(steps=3)
