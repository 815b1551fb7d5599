"""Watching a network run once, to learn which steps can be folded into the convolution before them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from fsbench.errors import FsbenchError

METADATA = (int, torch.Size, torch.dtype, torch.device)


@dataclass(frozen=True, eq=False)
class Norm:
    """A batch norm in evaluation mode."""

    mean: Tensor
    variance: Tensor
    scale: Tensor | None
    shift: Tensor | None
    eps: float


@dataclass(frozen=True)
class Tail:
    """What always follows a convolution, and is all that reads its output."""

    norm: Norm | None = None
    relu: bool = False


@dataclass(eq=False)
class Call:
    function: Callable[..., Any]
    norm: Norm | None
    readers: list["Call"] = field(default_factory=list)

    def only_reader(self, function: Callable[..., Any]) -> "Call | None":
        return self.readers[0] if [reader.function for reader in self.readers] == [function] else None

    def tail(self) -> Tail:
        normed = self.only_reader(functional.batch_norm)
        last = normed if normed and normed.norm else self
        return Tail(last.norm, relu=last.only_reader(functional.relu) is not None)


class Dataflow(TorchFunctionMode):
    """Notes which calls read each tensor that is made inside the block."""

    def __init__(self) -> None:
        super().__init__()
        self._makers: dict[Tensor, Call] = {}
        self._convolutions: dict[Tensor, list[Call]] = defaultdict(list)
        self._norms: dict[Tensor, Norm] = {}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        call = Call(function, self._norm(*args, **kwargs) if function is functional.batch_norm else None)
        result = function(*args, **kwargs)
        if isinstance(result, METADATA):
            return result
        for tensor in _tensors([*args, *kwargs.values()]):
            if tensor in self._makers:
                self._makers[tensor].readers.append(call)
        if isinstance(result, Tensor):
            self._makers[result] = call
        if function is functional.conv2d and len(args) > 1:
            self._convolutions[args[1]].append(call)
        return result

    def tails(self) -> dict[Tensor, Tail]:
        """By the convolution's weight. One that is used twice must have the same tail both times."""
        found = {weight: {call.tail() for call in calls} for weight, calls in self._convolutions.items()}
        return {weight: tails.pop() for weight, tails in found.items() if len(tails) == 1}

    def _norm(self, x: Tensor, mean: Tensor, variance: Tensor, *, training: bool, **options: Any) -> Norm | None:
        if not training:
            norm = Norm(mean, variance, options["weight"], options["bias"], options["eps"])
            return self._norms.setdefault(mean, norm)
        if len(x) == 1:  # Some networks standardise their weights this way, as a batch of one.
            return None
        # A pool is in class order, so a batch's statistics would tell each image its class.
        raise FsbenchError(
            "a batch norm uses the statistics of the test images, which leaks them into each other's features. "
            "Give it running statistics (`track_running_stats=True`), or use group norm."
        )


def _tensors(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)
