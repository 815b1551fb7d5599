"""The checks of a dataset."""

import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import get_args

import numpy as np
import torch

from fsbench.checks.report import BrokenContractError, Check, NotApplicableError
from fsbench.contracts.dataset import Dataset
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.data.decoding import decode_row
from fsbench.data.pool import Pool, open_pools
from fsbench.data.presence import check_present
from fsbench.errors import located, suggestion
from fsbench.hardware import seeded
from fsbench.suite.recipe import Augmentation

DECODED_PER_SPLIT = 100
# Public datasets hold a few copies by accident. More than this share of a split is a mistake in the plugin.
MOST_COPIES = 0.01


@dataclass
class Loaded:
    dataset: Dataset

    def load(self) -> dict[str, Pool]:
        return open_pools(copy.copy(self.dataset).load())

    @cached_property
    def pools(self) -> dict[str, Pool]:
        check_present(self.dataset)
        return self.load()


def declarations(loaded: Loaded) -> None:
    usual, known = loaded.dataset.preprocessing, get_args(Augmentation)
    if not isinstance(usual, Preprocessing):
        raise BrokenContractError("`preprocessing` must be an fsbench.Preprocessing.")
    if {len(usual.mean), len(usual.std)} - {1, usual.channels} or min(usual.std) <= 0:
        raise BrokenContractError("`mean` and `std` need one value, or one for each channel, and `std` is above 0.")
    for name in loaded.dataset.augment:
        if name not in known:
            raise BrokenContractError(f"`augment` names '{name}', which is no augmentation. {suggestion(name, known)}")


def splits(loaded: Loaded) -> None:
    if not loaded.pools:
        raise BrokenContractError("`load` returned no split. Return at least one.")
    for name, pool in loaded.pools.items():
        if len(pool.layout.classes) < 2:
            raise BrokenContractError(f"the {name} split has one class, '{pool.layout.classes[0]}'. Check the labels.")
    if len({pool.items.shape[1:] if pool.holds_features else None for pool in loaded.pools.values()}) > 1:
        raise BrokenContractError("the splits must all hold images, or all hold features of one shape.")


def repeatable(loaded: Loaded) -> None:
    with seeded(1, torch.device("cpu")):
        loads = loaded.pools, loaded.load()
    first, second = ({name: pool.layout for name, pool in pools.items()} for pools in loads)
    if first != second:
        raise BrokenContractError("a second `load` gives other images or classes. Fix the seed of anything random.")


def no_shared_images(loaded: Loaded) -> None:
    contents = {name: set(pool.digests) for name, pool in loaded.pools.items()}
    for (name, images), (other_name, others) in combinations(contents.items(), 2):
        if (shared := len(images & others)) > MOST_COPIES * min(len(images), len(others)):
            raise BrokenContractError(f"{shared} images are in both the {name} and {other_name} splits. Keep one copy.")


def readable(loaded: Loaded) -> None:
    pools = {name: pool for name, pool in loaded.pools.items() if not pool.holds_features}
    if not pools:
        raise NotApplicableError("it holds features")
    for name, pool in pools.items():
        with located(f"{name} split"):
            for row in np.linspace(0, len(pool) - 1, min(len(pool), DECODED_PER_SPLIT), dtype=int):
                decode_row(pool, row, loaded.dataset.preprocessing)


CHECKS: list[Check[Loaded]] = [
    Check("declarations", declarations),
    Check("splits", splits, is_basic=True),
    Check("repeatable", repeatable),
    Check("no shared images", no_shared_images),
    Check("readable images", readable),
]
