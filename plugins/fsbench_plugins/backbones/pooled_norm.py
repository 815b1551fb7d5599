"""A convolution, batch norm and max-pooling in training, with the norm applied to the pooled maps alone."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, conv2d, max_pool2d, max_unpool2d


def convolve_norm_pool(images: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> Tensor:
    """`max_pool2d(norm(conv(images)), 2)`, for a `norm` in training mode.

    A norm with positive gains keeps each window's largest value the largest. So the gains' signs go into the filters.
    """
    assert norm.running_mean is not None and norm.num_batches_tracked is not None and norm.momentum is not None
    signs = torch.where(norm.weight < 0, -1.0, 1.0)
    maps = conv2d(images, conv.weight * signs.view(-1, 1, 1, 1), None, conv.stride, conv.padding, conv.dilation)
    running_mean = norm.running_mean * signs
    moments = torch.batch_norm_update_stats(maps.detach(), running_mean, norm.running_var, norm.momentum)
    norm.running_mean.copy_(running_mean * signs)
    norm.num_batches_tracked.add_(1)
    return PoolThenNorm.apply(maps, norm.weight * signs, norm.bias, *moments, norm.eps)


class PoolThenNorm(torch.autograd.Function):
    """`mean` and `variance` are those of `maps`, and the gradient takes account of that."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, gain: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, eps: float) -> Any:
        pooled, places = max_pool2d(maps, 2, return_indices=True)
        ctx.save_for_backward(maps, pooled, places, gain, bias, mean, variance)
        ctx.eps = eps
        return batch_norm(pooled, mean, variance, gain, bias, eps=eps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        maps, pooled, places, gain, bias, mean, variance = ctx.saved_tensors
        if torch.is_grad_enabled():  # A second derivative is wanted, which the plain layers have.
            _, pull_back = torch.func.vjp(partial(_norm_then_pool, eps=ctx.eps), maps, gain, bias)[:2]
            return *pull_back(gradient), None, None, None
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        to_pooled, to_gain, to_bias = torch.ops.aten.native_batch_norm_backward(
            gradient, pooled, gain, mean, variance, None, None, False, ctx.eps, [True] * 3
        )
        # Every value moves the mean and the variance, by an amount that is linear in the value, as a norm is.
        share = -gain * (variance + ctx.eps).rsqrt() / maps[:, 0].numel()
        to_maps = batch_norm(maps, mean, variance, share * to_gain, share * to_bias, eps=ctx.eps)
        to_maps += max_unpool2d(to_pooled, places, (2, 2), output_size=maps.shape[2:])
        return to_maps, to_gain, to_bias, None, None, None


def _norm_then_pool(maps: Tensor, gain: Tensor, bias: Tensor, eps: float) -> Tensor:
    return max_pool2d(batch_norm(maps, None, None, gain, bias, training=True, eps=eps), 2)
