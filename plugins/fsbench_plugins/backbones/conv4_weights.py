"""Conv4 checkpoints from other libraries. Each names the layers its own way, but all have the same eight in order."""

import posixpath
import re

import torch
from torch import Tensor

BLOCKS = 4
NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


def as_conv4(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors under our names, if they hold exactly four convolutions and four batch norms. Otherwise as given."""
    all_convolutions = [name for name, tensor in tensors.items() if name.endswith(".weight") and tensor.ndim == 4]
    all_norms = [name for name in tensors if name.endswith(".running_var")]
    convolutions, norms = _distinct_layers(all_convolutions, tensors), _distinct_layers(all_norms, tensors)
    is_whole = all(f"{norm}.{part}" in tensors for norm in norms for part in NORM_PARTS)
    if len(convolutions) != BLOCKS or len(norms) != BLOCKS or not is_whole:
        return tensors

    # Any other weight among the blocks, such as a PReLU's, stays, so that it is refused.
    parent = posixpath.commonpath([layer.replace(".", "/") for layer in convolutions + norms]).replace("/", ".")
    layers = {_layer(name) for name in all_convolutions + all_norms}
    ours = {
        name.removeprefix(f"{parent}."): tensor
        for name, tensor in tensors.items()
        if (not parent or name.startswith(f"{parent}.")) and _layer(name) not in layers
    }
    for index, (convolution, norm) in enumerate(zip(convolutions, norms, strict=True)):
        ours[f"{index}.0.weight"] = tensors[f"{convolution}.weight"]
        ours |= {f"{index}.1.{part}": tensors[f"{norm}.{part}"].float() for part in NORM_PARTS}
        bias, mean = tensors.get(f"{convolution}.bias"), ours[f"{index}.1.running_mean"]
        if bias is not None and bias.shape == mean.shape:
            # The batch norm subtracts its mean next, so a bias is the same as a lower mean.
            ours[f"{index}.1.running_mean"] = mean - bias.float()
    return ours


def _distinct_layers(names: list[str], tensors: dict[str, Tensor]) -> list[str]:
    """The layers in the order of their numbers. One that is saved under two names counts once."""
    kept: list[str] = []
    for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(6), name)):
        if not any(_is_same(name, other, tensors) for other in kept):
            kept.append(name)
    return [_layer(name) for name in kept]


def _is_same(name: str, other: str, tensors: dict[str, Tensor]) -> bool:
    # Fresh batch norms are equal too, so the two names must also start with the same block's number.
    return re.findall(r"\d+", name)[:1] == re.findall(r"\d+", other)[:1] and torch.equal(tensors[name], tensors[other])


def _layer(name: str) -> str:
    return name.rpartition(".")[0]
