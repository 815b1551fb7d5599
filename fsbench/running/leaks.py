"""Telling whether a backbone has met the classes that it is tested on."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fsbench.data.pool import Pool, SelectedPool
from fsbench.jobs.train import Train, history_of


def seen_test_classes(
    test: Pool, origin: str | None, pretrained_on: Sequence[str], trainings: Sequence[Train]
) -> str | None:
    """A remark for the row, or None if the test classes are new to the backbone."""
    for source in pretrained_on:
        if origin and _is_part_of(source, origin):
            return f"pretrained on {source}, which holds the test classes"
    for training in trainings:
        data = training.data
        for verb, split, pool in (("trained", data.base, data.train), ("validated", data.validation, data.val)):
            if split and (count := _shared_classes(test, pool, origin is not None and origin == split.origin)):
                return f"{verb} on {count} of the test classes, in {split.dataset.name}"
    for step, outcome in (each for training in trainings for each in training.data.design_steps()):
        earlier = history_of(step.features.network) if step.features else []
        if remark := seen_test_classes(test, origin, outcome["pretrained_on"], earlier):
            return f"designed with features that were {remark}"
    return None


def _is_part_of(source: str, origin: str) -> bool:
    """However they are spelt: `ImageNet1k` is part of `imagenet`, but `cifar-100` is not part of `cifar-10`."""
    source, origin = (re.sub(r"[\W_]", "", name.casefold()) for name in (source, origin))
    return source.startswith(origin) and not (origin[-1:].isdigit() and source[len(origin) :][:1].isdigit())


@lru_cache(maxsize=4)
def _shared_classes(test: Pool, other: Pool, same_origin: bool) -> int:
    """Names alone prove nothing across collections, and one stray duplicate doesn't make a class."""
    known_names = set(other.layout.classes)
    if isinstance(other, SelectedPool):
        known_names = {other.source.layout.classes[label] for label in np.unique(other.selection.origins)}
    copies = Counter(test.labels[np.isin(test.contents, other.contents)].tolist())
    return sum(
        2 * copies[label] > size or (name in known_names and (same_origin or copies[label] > 0))
        for label, (name, size) in enumerate(zip(test.layout.classes, test.layout.sizes, strict=True))
    )
