"""Embedding a split, once for each network."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.data.arrays import load_private, write_batches
from fsbench.data.pool import Pool
from fsbench.embedding import encode_batches
from fsbench.hardware import reusing_memory, seeded
from fsbench.jobs.decode import images_of
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.jobs.network import Network
from fsbench.registry.hooks import progress


def encoding_of(method: Plugin[Method]) -> str:
    """What a method's features depend on. Most methods share them, and so editing one embeds nothing again."""
    return method.digest if overrides(method.component, Method, "encode") else method.component.inputs


class Embed(Job):
    stage = "embed"

    def __init__(
        self, workspace: Workspace, title: str, pool: Pool, network: Network, method: Plugin[Method], precision: str
    ) -> None:
        super().__init__(workspace, title, network.job)
        self.pool, self.network, self.method, self.precision = pool, network, method, precision

    def ingredients(self) -> list[Any]:
        decoding = self.workspace.keys.of_module(images_of.__module__)
        return [self.pool.layout.fingerprint, decoding, self.network.identity, encoding_of(self.method), self.precision]

    def compute(self, folder: Path) -> dict[str, Any]:
        # The network comes first, so that weights that don't fit are refused before the images are decoded.
        method, module = self.method.fresh(), self.network.module()
        method.attach(module, self.network.head_for(method) if overrides(method, Method, "encode") else None)
        images = images_of(self.workspace, self.pool, self.network.built.preprocessing)

        def batches() -> Iterator[NDArray[np.float32]]:
            report, done = progress("features", len(images)), 0
            for batch in encode_batches(method, images, self.precision):
                report(done := done + len(batch))
                yield batch.cpu().numpy()

        with seeded(0, images.device), reusing_memory():
            write_batches(folder / "features.npy", batches(), len(images))
        return self.network.built.describe(module)

    def features(self) -> Tensor:
        """A private copy, in the pool's order."""
        return torch.from_numpy(load_private(self.result() / "features.npy"))
