"""Training a backbone."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fsbench.cache.contents import path_digest
from fsbench.cache.keys import combine
from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.embedding import Images, encode_all, norms_of, spaced_rows
from fsbench.errors import FsbenchError
from fsbench.files import cache_folder
from fsbench.hardware import reusing_memory, seeded
from fsbench.jobs.decode import images_of
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.jobs.network import Built, Network, ready
from fsbench.jobs.training_data import TrainingData
from fsbench.suite.recipe import Recipe
from fsbench.training.classes import Classes
from fsbench.training.loop import train
from fsbench.training.unlabelled import unlabelled
from fsbench.weights import load_weights, save_weights

BACKBONE, HEAD = "backbone.safetensors", "head.safetensors"


class Train(Job):
    """Both a job and the Network that comes of it."""

    stage = "train"

    def __init__(
        self,
        workspace: Workspace,
        start: Network,
        method: Plugin[Method],
        recipe_for: Callable[[Pool], Recipe],
        data: TrainingData,
        seed: int,
    ) -> None:
        classes = data.design.title if data.design else f"{data.dataset.name}, seed {seed}"
        title = f"{start.built.title} with {method.used.name} on {classes}"
        super().__init__(workspace, title, start.job, data.design)
        self.start, self.method, self._recipe_for, self.data, self.seed = start, method, recipe_for, data, seed

    @cached_property
    def recipe(self) -> Recipe:
        """With nothing left open. That depends on the classes, and so may wait for the design."""
        return self._recipe_for(self.data.train)

    def has_key(self) -> bool:
        # By what the design gives and not by its key, so that designs that agree share one training.
        return super().has_key() and (self.data.design is None or self.data.design.is_cached())

    def ingredients(self) -> list[Any]:
        fingerprints = [pool and pool.layout.fingerprint for pool in (self.data.train, self.data.val)]
        decoding = self.workspace.keys.of_module(images_of.__module__)
        return [self.start.identity, self.method.digest, self.recipe.model_dump(), fingerprints, decoding, self.seed]

    def compute(self, folder: Path) -> dict[str, Any]:
        base, val = self._classes(self.data.train), self._classes(self.data.val) if self.data.val else None
        method, backbone = self.method.fresh(), self._backbone()
        checkpoint, began = cache_folder() / "checkpoints" / f"{self.key}.pt", time.perf_counter()
        with seeded(self.seed, self.workspace.device), reusing_memory():
            shape = _output_shape(method, backbone, base)
            head = self._earlier_head(method)
            head = self._build_head(method, shape) if head is None else head
            method.attach(backbone, head)
            modules = nn.ModuleDict({"backbone": backbone} | ({} if head is None else {"head": head}))
            history = train(method, modules, self.recipe, base, val, self.seed, checkpoint)
            modules.eval()
            splits = {"train": base, "val": val} if method.inputs == "vectors" else {}
            norms = {split: _norms(method, own.images, self.recipe.precision) for split, own in splits.items() if own}
        for name, module in modules.items():
            save_weights(module.state_dict(), folder / f"{name}.safetensors")
        checkpoint.unlink(missing_ok=True)
        return {
            "shape": shape,
            "best_step": history.best_step,
            "losses": [(step, float(f"{loss:.4g}")) for step, loss in history.losses],
            "accuracies": [(step, round(accuracy, 5)) for step, accuracy in history.accuracies],
            "norms": norms,
            "seconds": round(time.perf_counter() - began, 1),
        }

    @property
    def built(self) -> Built:
        return self.start.built

    @property
    def job(self) -> Job:
        return self

    @cached_property
    def identity(self) -> str:
        # By the weights and not by this job's key: on a GPU, training again gives other weights.
        weights = [path_digest(file) for file in sorted(self.result().glob("*.safetensors"))]
        return combine(self.built.identity, weights)

    def module(self) -> nn.Module:
        module = self.built.module()
        load_weights(module, self.result() / BACKBONE)
        return module

    def head_for(self, method: Method) -> nn.Module | None:
        if type(method) is not type(self.method.component) or not (self.result() / HEAD).exists():
            return None
        with seeded(self.seed, self.workspace.device):
            head = self._build_head(method, tuple(self.facts()["shape"]))
        if head is not None:
            try:
                load_weights(head, self.result() / HEAD)
            except FsbenchError as error:
                raise FsbenchError(
                    f"the modules of '{self.method.used.name}' were trained with other parameters. "
                    "Give this entry the same ones, or a `train:` of its own."
                ) from error
        return head

    def _backbone(self) -> nn.Module:
        return self.start.module()

    def _images(self, pool: Pool) -> Images:
        return images_of(self.workspace, pool, self.built.preprocessing)

    def _classes(self, pool: Pool) -> Classes:
        images = self._images(pool)
        return unlabelled(images, pool) if self.method.component.is_unsupervised else Classes(images, pool.layout.sizes)

    def _earlier_head(self, method: Method) -> nn.Module | None:
        """Training that goes on with the same method and classes goes on with its modules too."""
        start, fingerprint = self.start, self.data.train.layout.fingerprint
        if isinstance(start, Train) and start.data.train.layout.fingerprint == fingerprint:
            return start.head_for(method) if start.method.digest == self.method.digest else None
        return None

    def _build_head(self, method: Method, shape: tuple[int, ...]) -> nn.Module | None:
        head = method.build_head(shape, 0 if method.is_unsupervised else len(self.data.train.layout.classes))
        return None if head is None else ready(head, self.workspace.device)


def history_of(network: Network | None) -> list[Train]:
    """The trainings that a network went through, earliest first."""
    return [*history_of(network.start), network] if isinstance(network, Train) else []


def _norms(method: Method, images: Images, precision: str) -> tuple[float, float]:
    """Every training takes this small sample, so that turning a board's `norms` on trains nothing again."""
    return norms_of(encode_all(method, replace(images, array=images.array[spaced_rows(len(images))]), precision))


@torch.no_grad()
def _output_shape(method: Method, backbone: nn.Module, base: Classes) -> tuple[int, ...]:
    method.attach(backbone, None)
    sample = base.images.batch(slice(2))
    features = backbone(sample).flatten(1) if method.inputs == "images" else Method.encode(method, sample)
    return tuple(features.shape[1:])
