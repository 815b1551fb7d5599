"""Finding the classifier in a network, by watching a forward pass. No library's names are known here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from fsbench.errors import FsbenchError, suggestion

Layer = nn.Linear | nn.Conv2d
# Large, so that the bias costs the probed weights no digits, and a power of two, so that dividing by it is exact.
PROBE = 2.0**16
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Call:
    """What a layer took and gave, as a vector for each image."""

    layer: Layer
    inputs: Tensor
    outputs: Tensor
    rectified: Tensor
    """The outputs if a map of them goes through a ReLU before it is pooled, as in SqueezeNet."""


@torch.no_grad()
def last_calls(model: nn.Module, images: Tensor, name: str | None = None) -> list[Call]:
    """The call that gives the model's scores, or the two whose mean does, as in a distilled model."""
    layers = {key: layer for key, layer in model.named_modules() if _is_linear(layer)}
    if name is not None and name not in layers:
        raise FsbenchError(f"the model has no linear layer '{name}'. {suggestion(name, list(layers)[-5:])}")
    calls: list[Call] = []

    def note(layer: Any, inputs: Any, output: Tensor) -> None:
        # Copies, since the next step may work in place.
        rectified = output.relu() if output.ndim == 4 and output[0, 0].numel() > 1 else output
        calls[:] = [*calls[-1:], Call(layer, *(_pooled(each).clone() for each in (inputs[0], output, rectified)))]

    with _hooked(layers.values() if name is None else [layers[name]], lambda each: each.register_forward_hook(note)):
        scores = model(images)
    scores = getattr(scores, "logits", scores)
    if calls and calls[-1].outputs.ndim == 2 and getattr(model, "num_classes", None) != 0:
        first, last = calls[0], calls[-1]
        forms = last.outputs, last.rectified, last.outputs.softmax(1), last.outputs.log_softmax(1)
        is_pair = first.layer is not last.layer and first.outputs.shape == last.outputs.shape
        if is_pair and _is_close((first.outputs + last.outputs) / 2, scores):
            return calls
        if name is not None or any(_is_close(form, scores) for form in forms):
            return [last]
    raise FsbenchError(
        "the model has no classifier head: its output doesn't come from a linear layer with a row for each class. "
        "Give a trained classifier or, if this is one, name its last `layer`."
    )


@torch.no_grad()
def linear_map(whole: nn.Module, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias by which `whole` turns the `features` of `images` into its scores.

    They are read off by feeding unit vectors to the layers that take the features. That serves a plain layer, one
    behind a batch norm, and the mean of two heads.
    """
    dimensions = features.shape[1]
    probes = torch.cat([features.new_zeros(1, dimensions), PROBE * torch.eye(dimensions, device=features.device)])

    def swap(_: nn.Module, inputs: Any) -> Tensor | None:
        given = inputs[0]
        is_features = given.shape[:2] == (1, dimensions) and _is_close(given.flatten(1), features[:1])
        return probes.view(-1, *given.shape[1:]) if is_features else None

    takers = [layer for layer in whole.modules() if _is_linear(layer) or isinstance(layer, nn.BatchNorm1d)]
    # A late norm or projection inside the backbone can see much the same vector, so only the last few are watched.
    with _hooked(takers[-4:], lambda layer: layer.register_forward_pre_hook(swap)):
        answers = whole(images[:1])
    if answers.ndim == 2 and len(answers) == len(probes):
        weight, bias = (answers[1:] - answers[0]).T / PROBE, answers[0]
        if _is_close(torch.addmm(bias, features, weight.T), whole(images)):
            return weight, bias
    raise FsbenchError(
        "this classifier's scores are not a linear function of the backbone's features, so there are no rows to add "
        "to. Choose a model that ends in one linear layer."
    )


def _is_linear(layer: nn.Module) -> bool:
    return isinstance(layer, nn.Linear) or (
        isinstance(layer, nn.Conv2d) and layer.kernel_size == (1, 1) and layer.groups == 1
    )


def _pooled(values: Tensor) -> Tensor:
    return values.mean((2, 3)) if values.ndim == 4 else values


def _is_close(found: Tensor, expected: object) -> bool:
    if not isinstance(expected, Tensor) or found.shape != expected.shape:
        return False
    tolerance = max(TOLERANCE, 4 * torch.finfo(found.dtype).eps)
    # NaN is let through, for the caller to report as what it is.
    return not (found - expected).norm() > tolerance * expected.norm()


@contextmanager
def _hooked(layers: Iterable[nn.Module], register: Callable[[nn.Module], Any]) -> Iterator[None]:
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(register(layer))
        yield
