"""Methods that are written as a plain function of one episode."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from fsbench.contracts.component import parameters
from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.hardware import reseed


def method(function: Callable[..., Any] | None = None, /, **flags: Any) -> Any:
    """Make a Method of `function(support, support_labels, queries) -> scores`, with scores (queries, ways).

    Further arguments become its parameters. Flags go to the decorator: `@fsbench.method(transductive=True)`.
    """
    if function is None:
        return lambda function: method(function, **flags)
    if unknown := flags.keys() - {"name", "citation", "transductive", "inputs"}:
        raise TypeError(f"fsbench.method takes name, citation, transductive and inputs, not {', '.join(unknown)}.")
    arguments = list(inspect.signature(function).parameters.values())
    options = [each for each in arguments[3:] if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    named = getattr(function, "func", function)  # A partial has no name of its own.
    names = [option.name for option in options]

    def predict(self: Method, episodes: Episodes) -> Tensor:
        keywords = {name: value for name, value in parameters(self).items() if name in names}
        tensors = zip(episodes.support, episodes.support_labels, episodes.queries, strict=True)
        scores = []
        for seed, episode in zip(episodes.seeds, tensors, strict=True):
            reseed(int(seed), episode[0].device)
            scores.append(torch.as_tensor(function(*episode, **keywords)))
        return torch.stack(scores)

    namespace = {
        "__module__": named.__module__,
        "__doc__": named.__doc__,
        "__annotations__": {o.name: Any if o.annotation is o.empty else o.annotation for o in options},
        "predict": predict,
        **{option.name: option.default for option in options if option.default is not option.empty},
    }
    return type(named.__name__.strip("<>"), (Method,), namespace | flags)
