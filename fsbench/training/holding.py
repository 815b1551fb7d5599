"""Holding some of a backbone still while the rest of it trains."""

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from fsbench.errors import check_known
from fsbench.suite.recipe import Recipe


def hold_still(backbone: nn.Module, recipe: Recipe) -> list[nn.Module]:
    """Take the gradients from all but the recipe's `parts`, and return the batch norms that keep their statistics."""
    moving = set(backbone.modules())
    if recipe.parts:
        # Wrappers call the network `module`, and users know its parts by the network's own names.
        named = {name.removeprefix("module."): part for name, part in backbone.named_modules()}
        known = [name for name, part in named.items() if name not in ("", "module") and list(part.parameters())]
        for name in recipe.parts:
            as_deep = [each for each in known if each.count(".") <= name.count(".")]  # There may be hundreds in all.
            check_known(name, "part of this backbone is called", as_deep)
        moving = {layer for name in recipe.parts for layer in named[name].modules()}
        trained = {weight for layer in moving for weight in layer.parameters()}
        for weight in set(backbone.parameters()) - trained:
            weight.requires_grad_(False)
    norms = [layer for layer in backbone.modules() if isinstance(layer, _BatchNorm)]
    return [norm for norm in norms if recipe.frozen_norms or norm not in moving]
