"""The optimiser and the learning-rate schedule that a recipe names."""

import math

import torch
from torch import nn

from fsbench.errors import FsbenchError
from fsbench.suite.recipe import Recipe


def build_optimizer(recipe: Recipe, modules: nn.ModuleDict, device: torch.device) -> torch.optim.Optimizer:
    """One parameter group for the backbone and one for the head, each with its `peak_lr`."""
    rates = {"backbone": recipe.lr, "head": recipe.head_lr or recipe.lr}
    groups = [
        {"params": trainable, "peak_lr": rates[name]}
        for name, module in modules.items()
        if (trainable := [parameter for parameter in module.parameters() if parameter.requires_grad])
    ]
    if not groups:
        raise FsbenchError("neither the backbone nor the method has weights to train. Remove `train:`.")
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(
            groups, recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay, nesterov=recipe.nesterov
        )
    adam = torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam
    fused = device.type == "cuda"  # There, a small network's step is bound by the number of launches.
    return adam(groups, recipe.lr, (recipe.momentum, 0.999), weight_decay=recipe.weight_decay, fused=fused)


def lr_factor(recipe: Recipe, step: int) -> float:
    """The share of the peak learning rate at a step, counted from 0."""
    warmth = min(1, (step + 1) / recipe.warmup) if recipe.warmup else 1
    if recipe.schedule == "cosine":
        return warmth * (1 + math.cos(math.pi * step / recipe.steps)) / 2
    return warmth * recipe.decay ** sum(step >= milestone for milestone in recipe.milestones)
