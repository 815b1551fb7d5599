import numpy as np
import pytest
import torch

from fsbench import Episodes
from fsbench_plugins.methods.cosine_classifier import CosineClassifier

WEIGHTS = torch.tensor([[0.894427, 0.447214], [0, 1]])


def test_new_classes_normalise_then_average_then_normalise():
    method = CosineClassifier()
    pool = method.transform(torch.tensor([[3.0, 4], [10, 0], [0, 2], [1, 1]]))
    support, labels, queries = torch.tensor([[0, 1, 2]]), torch.tensor([[0, 0, 1]]), torch.tensor([[3]])
    episodes = Episodes(pool, support, labels, queries, 2, np.zeros(1, np.uint64))
    torch.testing.assert_close(torch.nn.functional.normalize(episodes.prototypes[0]), WEIGHTS)
    # Averaging the raw support would give 8.837879 for the first.
    assert method.predict(episodes).flatten().tolist() == pytest.approx([9.486833, 7.071068], abs=1e-5)


def test_the_loss_ignores_lengths_and_trains_the_scale():
    method = CosineClassifier()
    method.attach(None, head := method.build_head((2,), 2))
    head["weights"].data = WEIGHTS * torch.tensor([[3.0], [0.5]])
    loss = method.batch_loss(torch.tensor([[1.0, 1]]), torch.tensor([0]))
    assert loss.item() == pytest.approx(0.085534, abs=1e-5)
    loss.backward()
    assert head["scale"].grad < 0


def test_weights_start_with_a_variance_of_two_over_the_dimensions():
    torch.manual_seed(0)
    head = CosineClassifier().build_head((200,), 500)
    assert head["weights"].var().item() == pytest.approx(2 / 200, rel=0.02) and head["scale"].item() == 10
