from contextlib import nullcontext

import numpy as np
import pytest
import torch

from fsbench import Episodes, FsbenchError, Method, cosine_similarities, squared_distances
from fsbench.episodes import scoring
from fsbench.episodes.kernels import fastest_products
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench_plugins.methods.protonet import ProtoNet
from fsbench_plugins.metrics.accuracy import Accuracy
from samples import blobs

FEATURES = torch.from_numpy(blobs(spread=2)[0])
DRAW = next(EpisodeProtocol(shots=2, episodes=21).draws([30] * 8))


def cramped(room):
    """ProtoNet on a device that holds `room` episodes, and the list of the batch sizes that it is given."""
    sizes = []

    class Cramped(ProtoNet):
        def predict(self, episodes):
            sizes.append(len(episodes))
            if len(episodes) > room:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return super().predict(episodes) + episodes.rand(1, 5)

    return Cramped(), sizes


def accuracies(method):
    return scoring.score_episodes(method, FEATURES, [DRAW], 21, 0, {"accuracy": Accuracy()})["accuracy"]


def test_each_episode_is_scored_as_a_plain_loop_would():
    expected = []
    for support, queries, labels in zip(DRAW.support, DRAW.queries, DRAW.query_labels, strict=True):
        answers = torch.cdist(FEATURES[queries], FEATURES[support].view(5, 2, -1).mean(1)).argmin(1)
        expected.append((answers.numpy() == labels).mean())
    assert accuracies(ProtoNet()).tolist() == expected


def test_a_batch_that_does_not_fit_shrinks_and_changes_no_score():
    (roomy, _), (small, sizes) = cramped(21), cramped(6)
    torch.testing.assert_close(scoring.predict(small, FEATURES, DRAW, 0), scoring.predict(roomy, FEATURES, DRAW, 0))
    assert sizes == [21, 10, 5, 5, 5, 5, 1]


def test_an_episode_that_does_not_fit_gets_a_message():
    with pytest.raises(FsbenchError, match="ran out of memory"):
        scoring.predict(cramped(0)[0], FEATURES, DRAW, 0)


def test_scores_are_held_a_few_episodes_at_a_time(monkeypatch):
    expected, (method, sizes) = accuracies(cramped(21)[0]), cramped(21)
    monkeypatch.setattr(scoring, "MOST_SCORES_AT_ONCE", 8 * 75 * 5)
    np.testing.assert_array_equal(accuracies(method), expected)
    assert sizes == [8, 8, 5]


def test_batches_are_sized_for_the_device_and_the_episode():
    method, draw = ProtoNet(), next(EpisodeProtocol(shots=5, episodes=480).draws([30] * 8))
    assert scoring.batch_size(method, torch.empty(1, 640), draw) == 32
    assert scoring.batch_size(method, torch.empty(1, 640, device="meta"), draw) == 480
    assert scoring.batch_size(method, torch.empty(1, 10**6), draw) == 1
    assert scoring.batch_size(method, torch.empty(1, 2), draw) * 4 * 100**2 <= method.batch_bytes


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda scores: scores.mT, r"shape \(21, 5, 75\)"),
        (lambda scores: scores.numpy(), "a ndarray"),
        (lambda scores: scores.index_fill(0, torch.tensor(3), torch.nan), "first in episode 3"),
        (lambda scores: scores.index_fill(2, torch.tensor(1), torch.inf), "first in episode 0"),
        (lambda scores: scores.index_fill(2, torch.tensor(1), -torch.inf), None),
    ],
)
def test_answers_are_checked(spoil, message):
    class Spoilt(Method):
        def predict(self, episodes):
            return spoil(cosine_similarities(episodes.queries, episodes.prototypes))

    with pytest.raises(FsbenchError, match=message) if message else nullcontext():
        assert scoring.predict(Spoilt(), FEATURES, DRAW, 0).shape == (21, 75, 5)


@pytest.mark.parametrize("shape", [(32, 5, 640, 75), (2, 300, 512, 300)])
def test_the_fastest_products_keep_float32_and_leave_torch_as_it_was(shape):
    episodes, rows, inner, columns = shape
    left, right = torch.randn(episodes, rows, inner), torch.randn(episodes, inner, columns)
    with fastest_products():
        product = left @ right
    assert (product - left.double() @ right.double()).abs().max() < 1e-3  # bfloat16 would be off by 0.2.
    assert torch.get_float32_matmul_precision() == "highest"


@pytest.mark.parametrize("shape", [(6,), (2, 3, 3)])
def test_joined_is_a_copy_of_the_support_and_the_queries(shape):
    support, queries = torch.randn(2, 3, *shape), torch.randn(2, 4, *shape)
    episodes = Episodes.of(support, torch.tensor([[0, 0, 1], [0, 1, 1]]), queries)
    episodes.joined().zero_()
    assert torch.equal(episodes.joined(), torch.cat([support, queries], dim=1))
    assert torch.equal(episodes.queries, queries)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_squared_distances_survive_an_offset(offset):
    points, centres = torch.randn(2, 7, 30) + offset, torch.randn(2, 3, 30) + offset
    expected = (points[:, :, None] - centres[:, None]).square().sum(3)
    torch.testing.assert_close(squared_distances(points, centres), expected, rtol=1e-5, atol=0)


def test_draws_of_one_shape_are_merged_for_an_accelerator():
    def draws(shots):
        return list(EpisodeProtocol(shots=shots, episodes=2000).draws([30] * 8))

    apart = draws(5) + draws(1)
    merged = list(scoring._merged(apart, 3))
    assert [len(draw.numbers) for draw in merged] == [1500, 500, 1875, 125]
    for field in vars(DRAW):
        together, before = ([getattr(draw, field).ravel() for draw in each] for each in (merged, apart))
        np.testing.assert_array_equal(np.concatenate(together), np.concatenate(before))
