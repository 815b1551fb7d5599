"""Training a method's own modules on a frozen backbone, whose features all such trainings share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import nn

from fsbench.cache.contents import path_digest
from fsbench.cache.keys import combine
from fsbench.data.arrays import RowReader
from fsbench.data.pool import Pool, SelectedPool
from fsbench.data.selection import SelectedRows
from fsbench.embedding import Images
from fsbench.episodes.kernels import fastest_products
from fsbench.jobs.job import Job
from fsbench.jobs.network import Network
from fsbench.jobs.train import HEAD, Train
from fsbench.training.views import Stacked, Views


class FrozenTrain(Train):
    """The usual training, with cached features as its images and a backbone that passes them on."""

    def __init__(self, *arguments: Any, views: Mapping[Pool, Sequence[Job]]) -> None:
        """`views` holds the jobs that embed each split, with the plain view first."""
        super().__init__(*arguments)
        self.views = views
        self.inputs += [job for jobs in views.values() for job in jobs]

    def ingredients(self) -> list[Any]:
        views = [job.key for jobs in self.views.values() for job in jobs]
        return [*super().ingredients(), self.workspace.keys.of_module(Train.__module__), views]

    def compute(self, folder: Path) -> dict[str, Any]:
        with fastest_products():
            return super().compute(folder)

    @cached_property
    def identity(self) -> str:
        return combine(self.start.identity, path_digest(self.result() / HEAD))

    def module(self) -> nn.Module:
        return self.start.module()

    def _backbone(self) -> nn.Module:
        return nn.Identity()

    def _images(self, pool: Pool) -> Images:
        if isinstance(pool, SelectedPool):
            array: Any = SelectedRows(self._images(pool.source).array, pool.selection.rows)
        else:
            array = Stacked([RowReader(job.result() / "features.npy") for job in self.views[pool]])
        # Not the backbone's own preprocessing: features need none, and asking may import its library.
        return Views(array, self.built.usual, self.workspace.device)


def encoder_of(network: Network) -> Network:
    """The earliest network that gives the same features."""
    return encoder_of(network.start) if isinstance(network, FrozenTrain) else network
