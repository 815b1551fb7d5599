"""A function of frozen weights, with its heavy calls redirected to layers that are prepared once."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from fsbench.inference import layers
from fsbench.inference.dataflow import Dataflow, Tail

Encoder = Callable[[Tensor], Tensor]
# Folding moves features by about 1e-6 of their norm. More than this means that the dataflow was misread.
TOLERANCE = 1e-4


@torch.no_grad()
def frozen(encode: Encoder, sample: Tensor) -> Encoder:
    """A faster `encode`, for as long as its weights don't change. It is `encode` itself unless both agree on `sample`.

    Call it without gradients. Under autocast it computes in that precision.
    """
    with Dataflow() as dataflow:
        expected = encode(sample.clone()).float().clone()  # Being returned counts as being read.
    tails = dataflow.tails()
    error = Frozen(encode, tails)(sample.clone()).float() - expected
    return Frozen(encode, tails) if error.norm() <= TOLERANCE * expected.norm() else encode


class Frozen(TorchFunctionMode):
    """It works on torch's functions and not on modules, so it serves subclasses and custom layers alike."""

    def __init__(self, encode: Encoder, tails: Mapping[Tensor, Tail]) -> None:
        super().__init__()
        self._encode, self._tails = encode, tails
        self._layers: dict[tuple[Any, ...], layers.Layer] = {}
        self._faster: dict[Any, Any] = {functional.conv2d: self._conv2d, functional.linear: self._linear}

    def __call__(self, images: Tensor) -> Tensor:
        with self:
            return self._encode(images)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if args and function in (done := getattr(args[0], "steps_done", [])):
            done.remove(function)
            return args[0]
        if function in self._faster and _has_fixed_weights(args, kwargs):
            function = self._faster[function]
        return function(*args, **kwargs)

    def _conv2d(
        self,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        tail = self._tails.get(weight, Tail())
        result = self._run(layers.convolution, x, weight, bias, tail, stride, padding, dilation, groups)
        vars(result)["steps_done"] = [functional.batch_norm] * bool(tail.norm) + [functional.relu] * tail.relu
        return result

    def _linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return self._run(layers.linear, x, weight, bias)

    def _run(self, prepare: Callable[..., layers.Layer], x: Tensor, weight: Tensor, bias: Any, *rest: Any) -> Tensor:
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        key = x.dtype, id(weight), id(bias), *map(repr, rest[1:])
        if key not in self._layers:
            self._layers[key] = prepare(x, weight, bias, *rest)
        return self._layers[key](x)


def _has_fixed_weights(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Parameters stay as they are, but a weight that is computed on each call may not."""
    weight, bias = (*args[1:3], kwargs.get("bias"), None)[:2]
    is_batched = type(weight) is nn.Parameter and args[0].ndim >= weight.ndim >= 2
    return is_batched and (bias is None or type(bias) is nn.Parameter)
