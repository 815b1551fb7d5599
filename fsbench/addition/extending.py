"""Giving a user's own classifier new classes."""

import copy
from collections.abc import Mapping
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from fsbench.addition.layers import Call, Layer, last_calls
from fsbench.addition.shots import Transform, batches_of
from fsbench.contracts.adder import ClassAdder, checked_rows
from fsbench.contracts.classifier import Classifier
from fsbench.contracts.episodes import Episodes
from fsbench.errors import FsbenchError, located
from fsbench.hardware import seeded, true_float32
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place

Model = TypeVar("Model", bound=nn.Module)


@torch.no_grad()
def add_classes(
    model: Model,
    images: Mapping[Any, Any],
    *,
    method: Any = "done",
    transform: Transform | None = None,
    layer: str | None = None,
    original: int | None = None,
) -> Model:
    """A copy of a trained classifier with an output for each new class: `add_classes(model, {"fox": paths})`.

    The new outputs follow the old ones, in the order given, and the copy's `added_classes` lists their names. Every
    other weight stays as it is. A class gets the same row whatever was added before it.

    A class's `images` are a float tensor that is ready for the model, or image files or PIL images, one or several.
    Those go through `transform`, which defaults to a timm model's own. `method` is as in a suite.
    `layer` names the last linear layer, if it isn't the last to run.
    `original` is the number of trained classes, for a model that was extended and then rebuilt from its state dict.
    """
    if not isinstance(model, nn.Module):
        raise FsbenchError(f"`model` is a {type(model).__name__}. Give a torch module.")
    if not isinstance(images, Mapping) or not images:
        raise FsbenchError("`images` must be a dict from each new class's name to its images.")
    earlier = tuple(getattr(model, "added_classes", ()))
    for name in (name for name in images if name in earlier):
        raise FsbenchError(f"the class '{name}' was added before. To replace it, start from the model without it.")
    adder, extended = _adder(method), copy.deepcopy(model).eval()

    calls, labels = list[list[Call]](), list[int]()
    with true_float32():
        for label, (name, given) in enumerate(images.items()):
            with located(f"class '{name}'"):
                for batch in batches_of(given, extended, transform):
                    calls.append(last_calls(extended, batch, layer))
                    labels += [label] * len(batch)
    for own in zip(*calls, strict=True):
        features = torch.cat([call.inputs for call in own]).float()
        _extend(own[0].layer, adder, features, torch.tensor(labels, device=features.device), original)

    vars(extended)["added_classes"] = earlier + tuple(images)
    if isinstance(getattr(extended, "num_classes", None), int):
        vars(extended)["num_classes"] = len(calls[0][0].layer.weight)
    for source, copied in zip(model.modules(), extended.modules(), strict=True):
        copied.training = source.training
    return extended


def _adder(method: Any) -> ClassAdder:
    choice = Choice.read("method", method, Place(keys=("method",)))
    if not isinstance(adder := choice.create(), ClassAdder):
        raise FsbenchError(f"'{choice.name}' makes no rows to add to a classifier. Choose a method that does.")
    return copy.deepcopy(adder)


def _extend(layer: Layer, adder: ClassAdder, features: Tensor, labels: Tensor, original: int | None) -> None:
    """Append the new rows. The method sees only the trained ones, so earlier additions make no difference."""
    if not isinstance(layer.weight, nn.Parameter):
        raise FsbenchError("the last layer computes its weights, as under weight norm. Remove that parametrisation.")
    if not features.isfinite().all():
        raise FsbenchError("the model gave NaN or infinite activations. Check the images and their preprocessing.")
    rows = len(layer.weight)
    trained = getattr(layer, "original_classes", rows) if original is None else original
    if not 1 <= trained <= rows:
        raise FsbenchError(f"`original` is {trained}, and the model has {rows} outputs. Give a number up to that.")
    old_bias = layer.weight.new_zeros(rows) if layer.bias is None else layer.bias
    adder.classifier = Classifier.of(layer.weight[:trained].flatten(1), old_bias[:trained])
    if adder.old_rows() is not adder.classifier or not torch.equal(adder.transform(features.clone()), features):
        raise FsbenchError(
            "with these parameters the method changes the old rows or their input, and here both must stay as they "
            "are. Turn off its `cosine` or `normalize`, as in `method={'name': ..., 'cosine': False}`."
        )
    with seeded(0, features.device):
        weights, biases = checked_rows(adder, Episodes.of(features[None], labels[None], features[None, :0]), adds=True)

    if layer.bias is not None or biases.any():
        layer.bias = _joined(old_bias, biases[0])
    layer.weight = _joined(layer.weight, weights[0])
    size = "out_features" if isinstance(layer, nn.Linear) else "out_channels"
    vars(layer).update({size: len(layer.weight), "original_classes": trained})


def _joined(old: Tensor, new: Tensor) -> nn.Parameter:
    return nn.Parameter(torch.cat([old, new.to(old).reshape(-1, *old.shape[1:])]), old.requires_grad)
