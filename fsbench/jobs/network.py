"""A backbone with particular weights."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Protocol

import torch
from torch import nn

from fsbench.cache.keys import combine
from fsbench.contracts.backbone import Backbone
from fsbench.contracts.method import Method
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.weights import load_weights


class Network(Protocol):
    """A backbone as its plugin builds it, or after training."""

    @property
    def built(self) -> "Built":
        """What it was before any training."""

    @property
    def job(self) -> Job | None:
        """The training that gives its weights."""

    @property
    def identity(self) -> str:
        """A digest of all that decides its output."""

    def module(self) -> nn.Module:
        """A new copy, on the device, in evaluation mode."""

    def head_for(self, method: Method) -> nn.Module | None:
        """The method's own modules, if this network was trained with them."""


@dataclass(frozen=True, eq=False)
class Built:
    """A backbone as its plugin builds it: pretrained, from a checkpoint, or at random from the seed."""

    workspace: Workspace
    backbone: Plugin[Backbone]
    usual: Preprocessing
    seed: int
    job = None

    @property
    def built(self) -> "Built":
        return self

    @cached_property
    def identity(self) -> str:
        return combine(self.workspace.keys.of_module(__name__), self.backbone.digest, asdict(self.usual), self.seed)

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return self.backbone.component.preprocessing(self.usual)

    def module(self) -> nn.Module:
        backbone = self.backbone.fresh()
        with seeded(self.seed, torch.device("cpu")):
            module = backbone.build(self.preprocessing)
        if not isinstance(module, nn.Module):
            raise FsbenchError(f"`build` must return a torch module, not a {type(module).__name__}.")
        if backbone.weights:
            load_weights(module, backbone.weights)
        return ready(module, self.workspace.device)

    def head_for(self, method: Method) -> None:
        return None

    def describe(self, module: nn.Module) -> dict[str, Any]:
        """What records say of it. Jobs keep this, so that a cached run needn't import the backbone's library."""
        backbone = self.backbone.component
        pretraining = list(backbone.pretraining())
        is_random = not pretraining and not backbone.weights and any(True for _ in module.parameters())
        return {"pretrained_on": pretraining, "is_random": is_random}


def ready(module: nn.Module, device: torch.device) -> nn.Module:
    """The module on the device and in evaluation mode, with its convolutions channels last, which is faster."""
    for layer in module.to(device).modules():
        if isinstance(layer, nn.Conv2d):
            layer.to(memory_format=torch.channels_last)
    return module.eval()
