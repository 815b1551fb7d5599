"""The last layer of a trained classifier, which class addition extends."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from fsbench.errors import FsbenchError


@dataclass(frozen=True, eq=False)
class Classifier:
    """Scores are `weight @ features + bias`, and the highest is the answer."""

    weight: Tensor
    """(classes, d)"""
    bias: Tensor
    """(classes,)"""
    classes: tuple[str, ...]
    """The name of each row."""
    normalize: bool = False
    """Whether it was trained on L2-normalised features."""

    @classmethod
    def of(cls, weight: object, bias: object = None, classes: object = None, normalize: bool = False) -> Self:
        """A checked copy, from tensors or arrays. No bias counts as zeros, and rows with no names are numbered."""
        rows = _floats(weight)
        if rows.ndim != 2 or not rows.numel():
            raise FsbenchError(f"the classifier's weights have the shape {tuple(rows.shape)}. Give (classes, d).")
        biases = rows.new_zeros(len(rows)) if bias is None else _floats(bias)
        names = tuple(map(str, range(len(rows)) if classes is None else classes))  # type: ignore[call-overload]
        if biases.shape != (len(rows),) or len(names) != len(rows):
            raise FsbenchError(
                f"the classifier has {len(rows):,} rows of weights, {biases.numel():,} biases and {len(names):,} "
                "class names. Give a row, a bias and a name for each class."
            )
        if not (rows.isfinite().all() and biases.isfinite().all()):
            raise FsbenchError("the classifier holds NaN or infinite weights. Give those of a sound training.")
        return cls(rows, biases, names, normalize)

    @classmethod
    def at_random(cls, classes: int, dimensions: int, device: torch.device) -> Self:
        """A stand-in for checks and tests. It is the same on every call."""
        noise = torch.randn(classes, dimensions + 1, generator=torch.Generator().manual_seed(0)) / dimensions**0.5
        return cls.of(noise[:, 1:], noise[:, 0]).to(device)

    def to(self, device: torch.device) -> Self:
        return replace(self, weight=self.weight.to(device), bias=self.bias.to(device))

    def inputs(self, features: Tensor) -> Tensor:
        """A backbone's features as this layer was trained on them."""
        if features.shape[1:] != self.weight.shape[1:]:
            raise FsbenchError(
                f"the classifier takes {self.weight.shape[1]} features, and an image has "
                f"{'×'.join(map(str, features.shape[1:]))}. Use the features of the classifier's own backbone."
            )
        return functional.normalize(features, dim=1) if self.normalize else features

    def scores(self, inputs: Tensor) -> Tensor:
        """(..., classes), from (..., d)."""
        return functional.linear(inputs, self.weight, self.bias)


def _floats(values: object) -> Tensor:
    return torch.asarray(values, dtype=torch.float32, copy=True, requires_grad=False).contiguous()
