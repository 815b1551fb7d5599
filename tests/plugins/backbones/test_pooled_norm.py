import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from fsbench_plugins.backbones.conv4 import block
from fsbench_plugins.backbones.pooled_norm import convolve_norm_pool


def twins(dtype):
    """A block with gains of both signs, and the same as plain torch layers."""
    torch.manual_seed(0)
    ours = block(3, 8).to(dtype)
    for weights in ours[1].parameters():
        nn.init.normal_(weights)
    return ours, nn.Sequential(*copy.deepcopy(ours))


@given(st.integers(1, 4), st.integers(2, 7), st.integers(2, 7), st.booleans())
def test_equals_the_plain_layers(count, height, width, channels_last):
    ours, plain = twins(torch.float64)
    images = torch.randn(count, 3, height, width, dtype=torch.float64)
    images = (images.contiguous(memory_format=torch.channels_last) if channels_last else images).requires_grad_()
    for _ in range(2):
        found, expected = convolve_norm_pool(images, ours[0], ours[1]).relu(), plain(images)
    assert_close(found, expected)
    assert_close(ours.state_dict(), plain.state_dict())
    towards = torch.randn_like(expected)
    assert_close(
        torch.autograd.grad(found, [images, *ours.parameters()], towards),
        torch.autograd.grad(expected, [images, *plain.parameters()], towards),
    )


def test_bf16_gradients_are_as_near_to_float32_as_the_plain_layers():
    ours, plain = twins(torch.float32)
    images, towards = torch.randn(16, 3, 16, 16), torch.randn(16, 8, 8, 8)

    def gradient(module, in_bf16):
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            return torch.autograd.grad(module(images).float(), module[0].weight, towards)[0]

    exact = gradient(plain, False)
    assert (gradient(ours, True) - exact).norm() < 1.2 * (gradient(plain, True) - exact).norm()


def test_a_second_derivative_equals_the_plain_layers():
    ours, plain = twins(torch.float64)
    images = torch.randn(3, 3, 5, 5, dtype=torch.float64, requires_grad=True)

    def penalty_gradient(output, module):
        (slope,) = torch.autograd.grad(output.square().sum(), images, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), list(module.parameters()))

    found = penalty_gradient(convolve_norm_pool(images, ours[0], ours[1]).relu(), ours)
    assert_close(found, penalty_gradient(plain(images), plain))


@pytest.mark.parametrize(
    "change",
    [
        lambda layers: setattr(layers[1], "momentum", None),
        lambda layers: layers[1].eval(),
        lambda layers: layers.__setitem__(1, nn.BatchNorm2d(8, track_running_stats=False)),
        lambda layers: layers.__setitem__(2, nn.MaxPool2d(3)),
        lambda layers: layers.__delitem__(3),
        lambda layers: layers[0].register_forward_hook(lambda _, inputs, maps: maps.relu()),
    ],
)
def test_a_block_that_a_method_has_changed_runs_as_its_layers_say(change):
    (ours, plain), images = twins(torch.float32), torch.randn(4, 3, 6, 6)
    change(ours), change(plain)
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(ours(images), plain(images), rtol=0, atol=0)
    assert_close(ours.state_dict(), plain.state_dict())
