"""Convolutions and linear layers whose weights are folded, converted and laid out once, and not on every call."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fsbench.inference import winograd
from fsbench.inference.dataflow import Norm, Tail

Layer = Callable[[Tensor], Tensor]


def convolution(sample: Tensor, weight: Tensor, bias: Tensor | None, tail: Tail, *geometry: Any) -> Layer:
    """A convolution with its tail, for inputs like `sample`. `geometry` is stride, padding, dilation and groups."""
    weight, bias = _like(sample, *(folded(weight, bias, tail.norm) if tail.norm else (weight, bias)))
    stride, padding, dilation, groups = geometry
    is_channels_last = sample.stride(1) == 1  # as oneDNN's output will be
    convolve: Layer = partial(
        functional.conv2d, weight=weight, bias=bias, stride=stride, padding=padding, dilation=dilation, groups=groups
    )
    if _has_onednn(sample.device.type, sample.dtype) and is_channels_last and not isinstance(padding, str):
        is_plain = {*_pair(padding), *_pair(stride), *_pair(dilation), groups} == {1}
        # In bfloat16, Winograd's sums would lose too many digits.
        if not (is_plain and sample.dtype == torch.float32 and winograd.is_worthwhile(sample, weight)):
            return _packed(sample, weight, bias, groups, padding, stride, dilation, tail.relu)
        convolve = winograd.convolution(sample, weight, bias, _packed)
    return (lambda x: convolve(x).relu_()) if tail.relu else convolve


def _packed(
    sample: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    groups: int,
    padding: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    relu: bool = False,
) -> Layer:
    layout = _pair(padding), _pair(stride), _pair(dilation), groups
    packed = torch.ops.mkldnn._reorder_convolution_weight(weight, *layout, sample.shape)
    activation = "relu" if relu else "none"
    return lambda x: torch.ops.mkldnn._convolution_pointwise(x, packed, bias, *layout, activation, [], "")


def linear(sample: Tensor, weight: Tensor, bias: Tensor | None) -> Layer:
    """A linear layer for inputs like `sample`. On a CPU torch would call MKL, at half oneDNN's speed on AMD's."""
    weight, bias = _like(sample, weight, bias)
    if not _has_onednn(sample.device.type, sample.dtype):
        return lambda x: functional.linear(x, weight, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, sample.shape[:-1].numel())
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def folded(weight: Tensor, bias: Tensor | None, norm: Norm) -> tuple[Tensor, Tensor]:
    """The one convolution that equals a convolution and then a batch norm."""
    gain = (norm.variance + norm.eps).rsqrt() * (1 if norm.scale is None else norm.scale)
    offset = ((0 if bias is None else bias) - norm.mean) * gain + (0 if norm.shift is None else norm.shift)
    return weight * gain.view(-1, 1, 1, 1), offset


def _like(sample: Tensor, weight: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor | None]:
    return weight.detach().to(sample.dtype), None if bias is None else bias.detach().to(sample.dtype)


def _pair(value: Any) -> list[int]:
    return [value, value] if isinstance(value, int) else [value[0], value[-1]]


@cache
def _has_onednn(device: str, dtype: torch.dtype) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if device != "cpu" or not is_x86 or not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
