"""What the tests of methods with training of their own share."""

import torch
from hypothesis import strategies as st
from torch.testing import assert_close

from fsbench import Episodes

# The shots of each class. Up to 6 ways, which is more than the 4 training classes that `with_head` gives.
SHOTS = st.lists(st.integers(1, 3), min_size=2, max_size=6)


def with_head(method, shape, backbone=None):
    """The method in float64 and evaluation mode, with its own modules moved off their starting values."""
    torch.manual_seed(0)
    head = method.build_head(shape, 4)
    if head is not None:
        for tensor in head.double().eval().state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.2 * torch.randn_like(tensor)
    method.attach(backbone, head)
    return method


def episodes_of(shots, shape, queries=5):
    """Two episodes with uneven queries, as (support, labels, queries, query labels). The second reverses the shots."""
    torch.manual_seed(sum(shots))
    labels = torch.stack([torch.repeat_interleave(torch.tensor(counts)) for counts in (shots, shots[::-1])])
    support, query = (torch.randn(2, n, *shape, dtype=torch.float64, requires_grad=True) for n in (sum(shots), queries))
    return support, labels, query, torch.randint(len(shots), (2, queries))


def class_means(support, labels):
    return torch.stack([support[labels == label].mean(0) for label in labels.unique()])


def assert_same_scores(method, reference, tensors):
    """`reference(support, labels, queries)` scores one episode."""
    expected = torch.stack(list(map(reference, *tensors[:3])))
    with torch.no_grad():
        assert_close(method.predict(Episodes.of(*tensors[:3])), expected)


def assert_same_training(method, reference, tensors, weights=()):
    """`reference(support, labels, queries, query_labels)` is one episode's loss. Gradients must agree too."""
    found = method.episode_loss(Episodes.of(*tensors[:3]), tensors[3])
    expected = torch.stack(list(map(reference, *tensors))).mean()
    assert_close(found, expected)
    inputs = [tensors[0], tensors[2], *weights]
    assert_close(*(torch.autograd.grad(loss, inputs, materialize_grads=True) for loss in (found, expected)))
