"""A backbone with particular weights."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from fsbench.cache.keys import combine
from fsbench.checkpoints.matching import load_matching, part
from fsbench.checkpoints.reading import read_checkpoint
from fsbench.contracts.backbone import Backbone
from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.errors import FsbenchError, located
from fsbench.files import cache_folder, write_atomically
from fsbench.hardware import seeded
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.suite.choice import changed_parameters
from fsbench.suite.plain import spelled_out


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

    def __post_init__(self) -> None:
        backbone, passed = self.backbone.component, cache_folder() / "checked" / self.backbone.digest
        if backbone.weights_key and not backbone.weights:
            raise FsbenchError("`weights_key` names a part of a checkpoint, and there is none. Add `weights`.")
        if overrides(backbone, Backbone, "check") and not passed.exists():
            backbone.check()
            with suppress(OSError):  # The note only saves time.
                write_atomically(passed, "")

    @property
    def built(self) -> "Built":
        return self

    @cached_property
    def title(self) -> str:
        """Such as `timm (model=resnet18.a1_in1k)`."""
        return spelled_out(self.backbone.used.name, changed_parameters(self.backbone.component), Path())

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
            load_checkpoint(backbone, module)
            _keep_channels_first_if_needed(ready(module, self.workspace.device), self.preprocessing)
        return module

    def head_for(self, method: Method) -> None:
        return None

    def describe(self, module: nn.Module) -> dict[str, Any]:
        """What records say of it. Jobs keep this, so that a cached run needn't import the backbone's library."""
        backbone = self.backbone.component
        pretraining = list(backbone.pretraining())
        is_random = not pretraining and not backbone.weights and any(True for _ in module.parameters())
        return {"pretrained_on": pretraining, "is_random": is_random}


def load_checkpoint(backbone: Backbone, module: nn.Module) -> None:
    """Load the backbone's `weights`, if it has any."""
    if backbone.weights:
        with located(f"can't load {backbone.weights}"):
            tensors = read_checkpoint(backbone.weights)
            tensors = part(tensors, backbone.weights_key) if backbone.weights_key else tensors
            load_matching(module, backbone.adapt_weights(tensors, module))


def ready(module: nn.Module, device: torch.device) -> nn.Module:
    """The module on the device and in evaluation mode, with its convolutions channels last, which is faster."""
    for layer in module.to(device).modules():
        if isinstance(layer, nn.Conv2d):
            layer.to(memory_format=torch.channels_last)
    return module.eval()


@torch.no_grad()
def _keep_channels_first_if_needed(module: nn.Module, wanted: Preprocessing) -> None:
    """Many networks flatten their maps with `view`, which torch refuses for channels-last maps."""
    convolutions = [layer for layer in module.modules() if isinstance(layer, nn.Conv2d)]
    if not convolutions:
        return
    sample = torch.zeros(1, wanted.size, wanted.size, wanted.channels, device=convolutions[0].weight.device)
    try:
        module(sample.permute(0, 3, 1, 2))
    except Exception as error:  # Any other failure comes again with real images, and is reported then.
        if "view size is not compatible" in str(error):
            for layer in convolutions:
                layer.weight.data = _channels_first(layer.weight.data)
            module.register_forward_pre_hook(lambda _, inputs: (_channels_first(inputs[0]), *inputs[1:]))


def _channels_first(tensor: Tensor) -> Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)
