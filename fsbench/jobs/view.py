"""Embedding one augmented view of a split, for all the trainings on a frozen backbone."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.data.arrays import writing_rows
from fsbench.embedding import batch_size
from fsbench.episodes.sampler import Integers
from fsbench.hardware import autocast, batches_that_fit, reseed, reusing_memory, seeded, true_float32
from fsbench.inference.frozen import frozen
from fsbench.jobs.decode import images_of
from fsbench.jobs.embed import Embed
from fsbench.jobs.job import Job
from fsbench.registry.hooks import progress
from fsbench.training.augment import augment
from fsbench.training.unlabelled import content_order


class View(Job):
    """The features of `plain`, with each image augmented once. Views of another `number` have other draws."""

    stage = "embed"

    def __init__(self, plain: Embed, names: tuple[str, ...], number: int) -> None:
        super().__init__(plain.workspace, f"{plain.title}, view {number}", *plain.inputs)
        self.plain, self.names, self.number = plain, names, number

    def ingredients(self) -> list[Any]:
        return [self.plain.key, sorted(self.names), self.number]

    def compute(self, folder: Path) -> dict[str, Any]:
        # In the pool's own order, an image's draw would depend on its label.
        order = content_order(self.plain.pool)
        with seeded(0, self.workspace.device), reusing_memory(), true_float32(), torch.no_grad():
            rows = (row for batch in self._batches(order) for row in batch.float().cpu().numpy())
            first = next(rows)
            with writing_rows(folder / "features.npy", (len(order), *first.shape), np.float32) as features:
                for place, row in zip(order, chain([first], rows), strict=True):
                    features[place] = row
        return {}

    def _batches(self, order: Integers) -> Iterator[Tensor]:
        plain, method = self.plain, self.plain.method.fresh()
        method.attach(plain.network.module(), None)
        images = images_of(self.workspace, plain.pool, plain.network.built.preprocessing)
        encode, size = frozen(method.encode, images.batch(order[:2])), batch_size(images)
        report = progress("features", len(order))

        def features_of(part: slice) -> Tensor:
            batch = images.batch(order[part], partial(augment, names=self.names))
            report(part.stop)
            with autocast(images.device, plain.precision):
                return encode(batch)

        reseed(self.number, images.device)
        return batches_that_fit(features_of, len(order), size)
