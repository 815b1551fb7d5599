"""Decoding a split's images, once for each size."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.arrays import RowReader, writing_rows
from fsbench.data.decoding import decode_pool
from fsbench.data.pool import Pool, SelectedPool
from fsbench.data.selection import SelectedRows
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
        geometry = wanted.size, wanted.resize or wanted.size, wanted.side, wanted.interpolation
        return [self.pool.layout.fingerprint, geometry, wanted.channels, wanted.padding]

    def compute(self, folder: Path) -> dict[str, Any]:
        shape = (len(self.pool), self.wanted.size, self.wanted.size, self.wanted.channels)
        with writing_rows(folder / "images.npy", shape, np.uint8) as pixels:
            decode_pool(self.pool, self.wanted, pixels, torch.get_num_threads(), progress("images", len(self.pool)))
        self.pool.check_unchanged()
        return {}


def images_of(workspace: Workspace, pool: Pool, wanted: Preprocessing) -> Images:
    """A pool as a network's input. This is no input of a job, since asking a backbone what it wants can be slow."""
    if pool.holds_features:
        return Images(pool.items[pool.order], wanted, workspace.device)
    if isinstance(pool, SelectedPool):  # All selections share the decoded images of their source.
        images = images_of(workspace, pool.source, wanted)
        return replace(images, array=SelectedRows(images.array, pool.selection.rows))
    return Images(RowReader(Decode(workspace, pool, wanted).result() / "images.npy"), wanted, workspace.device)
