"""The checks of a backbone."""

import copy
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from fsbench.checks.agreement import require_each_alone, same_features
from fsbench.checks.report import BrokenContractError, Check, NotApplicableError
from fsbench.checks.rig import require_rows
from fsbench.checks.steps import require_gradients
from fsbench.contracts.backbone import feature_maps
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.download import downloads_allowed
from fsbench.errors import NotDownloadedError
from fsbench.hardware import seeded
from fsbench.jobs.job import Workspace
from fsbench.jobs.network import Built
from fsbench.planning.catalogue import Catalogue
from fsbench.suite.choice import Choice

IMAGES = 3
ALONE = "Look for batch norm without running statistics, or a mean over the first axis."


@dataclass
class Specimen:
    """A backbone, built as a run would build it for small colour images."""

    choice: Choice
    device: torch.device

    def built(self, seed: int = 0) -> Built:
        workspace = Workspace(self.device)
        return Built(workspace, Catalogue(workspace.keys).plugin(self.choice), Preprocessing(size=32), seed)

    @cached_property
    def module(self) -> nn.Module:
        # Model libraries fetch weights by themselves, so they can't be stopped once `build` is called.
        if getattr(self.built().backbone.component, "downloads", False) and not downloads_allowed.get():
            raise NotDownloadedError("its weights come from a download")
        return self.built().module()

    @cached_property
    def images(self) -> Tensor:
        wanted = self.built().preprocessing
        images = torch.randn(IMAGES, wanted.channels, wanted.size, wanted.size) + torch.randn(IMAGES, 1, 1, 1)
        return images.to(self.device, memory_format=torch.channels_last)

    @cached_property
    def features(self) -> Tensor:
        return self.run(self.module)

    @torch.no_grad()
    def run(self, module: nn.Module) -> Tensor:
        return module(self.images.clone())


def output(specimen: Specimen) -> None:
    require_rows(specimen.features, IMAGES, "the module")
    if torch.equal(specimen.features[0], specimen.features[1]):
        raise BrokenContractError("the module gives different images the same features.")


def repeatable(specimen: Specimen) -> None:
    if not same_features(specimen.features, specimen.run(specimen.module)):
        raise BrokenContractError("a second call gives other features. Look for dropout that ignores `self.training`.")
    with seeded(1, specimen.device):
        twin = specimen.built().module()
    if not same_features(specimen.features, specimen.run(twin)):
        raise BrokenContractError("the same seed builds another network. Draw weights from torch's global generator.")


@torch.no_grad()
def inputs_unchanged(specimen: Specimen) -> None:
    specimen.module(given := specimen.images.clone())
    if not torch.equal(given, specimen.images):
        raise BrokenContractError("the module changes its input. Work on a copy, not in place.")


@torch.no_grad()
def batching(specimen: Specimen) -> None:
    require_each_alone(specimen.module, specimen.images, "the module", ALONE)


@torch.no_grad()
def maps(specimen: Specimen) -> None:
    module = specimen.module
    if not hasattr(module, "feature_maps"):
        raise NotApplicableError("it has no `feature_maps`")
    require_each_alone(lambda images: feature_maps(module, images), specimen.images, "`feature_maps`", ALONE)


def saved_weights(specimen: Specimen) -> None:
    other = specimen.built(seed=1).module()
    other.load_state_dict(specimen.module.state_dict())
    if not same_features(specimen.features, specimen.run(other)):
        raise BrokenContractError(
            "its `state_dict` doesn't restore its features, so a checkpoint won't. "
            "Register every tensor as a parameter or a buffer."
        )


@torch.enable_grad()
def gradients(specimen: Specimen) -> None:
    if not any(weights.requires_grad for weights in specimen.module.parameters()):
        raise NotApplicableError("it has no weights to train")
    module = copy.deepcopy(specimen.module).train()
    features = module(specimen.images.clone())
    require_rows(features, IMAGES, "in training mode, the module")
    require_gradients((features * torch.randn_like(features)).sum(), module, "the output")


CHECKS: list[Check[Specimen]] = [
    Check("output", output, is_basic=True),
    Check("repeatable", repeatable, is_basic=True),
    Check("inputs unchanged", inputs_unchanged),
    Check("batching", batching),
    Check("feature maps", maps),
    Check("saved weights", saved_weights),
    Check("gradients", gradients),
]
