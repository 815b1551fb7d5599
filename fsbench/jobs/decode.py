"""Decoding a split's images, once for each size."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_pool
from fsbench.data.pool import Pool
from fsbench.embedding import Images
from fsbench.jobs.job import Job, Workspace
from fsbench.registry.hooks import progress


class Decode(Job):
    stage = "decode"

    def __init__(self, workspace: Workspace, pool: Pool, wanted: Preprocessing) -> None:
        super().__init__(workspace, f"{len(pool):,} images at {wanted.size} px")
        self.pool, self.wanted = pool, wanted

    def ingredients(self) -> list[Any]:
        wanted = self.wanted
        return [self.pool.layout.fingerprint, wanted.size, wanted.resize, wanted.interpolation, wanted.channels]

    def compute(self, folder: Path) -> dict[str, Any]:
        shape = (len(self.pool), self.wanted.size, self.wanted.size, self.wanted.channels)
        pixels = np.lib.format.open_memmap(folder / "images.npy", "w+", np.uint8, shape)
        decode_pool(self.pool, self.wanted, pixels, torch.get_num_threads(), progress("images", len(self.pool)))
        return {}


def images_of(workspace: Workspace, pool: Pool, wanted: Preprocessing) -> Images:
    """A pool as a network's input. This is no input of a job, since asking a backbone what it wants can be slow."""
    if pool.holds_features:
        return Images(pool.items[pool.order], wanted, workspace.device)
    return Images(np.load(Decode(workspace, pool, wanted).result() / "images.npy", "r"), wanted, workspace.device)
