"""Training a backbone. The job is given the training and validation classes, and never the test classes."""

import time
from dataclasses import dataclass, replace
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
from fsbench.files import cache_folder
from fsbench.hardware import reusing_memory, seeded
from fsbench.jobs.decode import images_of
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.jobs.network import Built, Network, ready
from fsbench.records.record import TrainingRun, Used
from fsbench.suite.recipe import Recipe
from fsbench.training.loop import train
from fsbench.training.validation import Classes
from fsbench.weights import load_weights, save_weights

BACKBONE, HEAD = "backbone.safetensors", "head.safetensors"


@dataclass(frozen=True, eq=False)
class TrainingData:
    dataset: Used
    origin: str | None
    train: Pool
    val: Pool | None


class Train(Job):
    """Both a job and the Network that comes of it."""

    stage = "train"

    def __init__(
        self,
        workspace: Workspace,
        start: Network,
        method: Plugin[Method],
        recipe: Recipe,
        data: TrainingData,
        seed: int,
    ) -> None:
        names = start.built.backbone.used.name, method.used.name, data.dataset.name
        super().__init__(workspace, "{} with {} on {}, seed {}".format(*names, seed), start.job)
        self.start, self.method, self.recipe, self.data, self.seed = start, method, recipe, data, seed

    def ingredients(self) -> list[Any]:
        fingerprints = [pool and pool.layout.fingerprint for pool in (self.data.train, self.data.val)]
        decoding = self.workspace.keys.of_module(images_of.__module__)
        return [self.start.identity, self.method.digest, self.recipe.model_dump(), fingerprints, decoding, self.seed]

    def compute(self, folder: Path) -> dict[str, Any]:
        base, val = self._classes(self.data.train), self._classes(self.data.val) if self.data.val else None
        method, backbone = self.method.fresh(), self.start.module()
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
            load_weights(head, self.result() / HEAD)
        return head

    def history(self) -> list["Train"]:
        """This training and those before it, earliest first."""
        return [*(self.start.history() if isinstance(self.start, Train) else []), self]

    def summary(self) -> TrainingRun:
        facts = self.facts()
        return TrainingRun(
            method=self.method.used,
            dataset=self.data.dataset,
            fingerprint=self.data.train.layout.fingerprint,
            recipe=self.recipe.model_dump(),
            seed=self.seed,
            **{name: facts[name] for name in ("best_step", "losses", "accuracies", "norms", "seconds")},
        )

    def _classes(self, pool: Pool) -> Classes:
        return Classes(images_of(self.workspace, pool, self.built.preprocessing), pool.layout.sizes)

    def _earlier_head(self, method: Method) -> nn.Module | None:
        """Training that goes on with the same method and classes goes on with its modules too."""
        start, fingerprint = self.start, self.data.train.layout.fingerprint
        if isinstance(start, Train) and start.data.train.layout.fingerprint == fingerprint:
            return start.head_for(method) if start.method.digest == self.method.digest else None
        return None

    def _build_head(self, method: Method, shape: tuple[int, ...]) -> nn.Module | None:
        head = method.build_head(shape, len(self.data.train.layout.classes))
        return None if head is None else ready(head, self.workspace.device)


def _norms(method: Method, images: Images, precision: str) -> tuple[float, float]:
    return norms_of(encode_all(method, replace(images, array=images.array[spaced_rows(len(images))]), precision))


@torch.no_grad()
def _output_shape(method: Method, backbone: nn.Module, base: Classes) -> tuple[int, ...]:
    method.attach(backbone, None)
    sample = base.images.batch(slice(2))
    features = backbone(sample).flatten(1) if method.inputs == "images" else Method.encode(method, sample)
    return tuple(features.shape[1:])
