"""Which images are shots, which are tests, and which are of the classifier's own classes."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import torch
from torch import Tensor

from fsbench.addition.images import is_among, is_spare, is_tested, part_of, shared_images
from fsbench.addition.protocol import ON_OLD_IMAGES, ClassAddition
from fsbench.addition.trials import Labelled, OldImages, best_of, run_trials
from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.arrangement import Arrangement, Extra
from fsbench.contracts.method import Method
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.data.pool import Pool
from fsbench.errors import FsbenchError, located

SHOTS, OLD_CLASSES = "shots", "old classes"


class AdditionArrangement(Arrangement):
    """The new classes' test images, with those that shots are drawn from and, if they are scored, the old classes'."""

    def bind(self, setting: Protocol) -> Protocol:
        assert isinstance(setting, ClassAddition)
        setting.check(self.extras[SHOTS].layout)
        return setting.bound(self.extras[SHOTS], self.extras.get(OLD_CLASSES))

    def check_training(self, images: Pool) -> None:
        if (old := self.extras.get(OLD_CLASSES)) and (count := shared_images(old, images)):
            raise FsbenchError(
                f"the backbone is trained on {count:,} of the old classes' {len(old):,} test images. Give `old` "
                "other images, or remove `old` and the backbone's `dataset`, so that some are kept from training."
            )

    def score(
        self,
        setting: Protocol,
        method: Method,
        features: Tensor,
        metrics: Mapping[str, Metric],
        extras: Mapping[str, Extra],
    ) -> dict[str, Scores]:
        assert isinstance(setting, ClassAddition)
        tests = Labelled(features, torch.tensor(self.tested.labels, device=features.device))
        old = self._answered(method, extras[OLD_CLASSES]) if OLD_CLASSES in extras else None
        return run_trials(setting, method, labelled(extras[SHOTS]), tests, old)

    def _answered(self, method: Method, old: Extra) -> OldImages:
        assert isinstance(method, ClassAdder)
        row_of = {name: row for row, name in enumerate(method.classifier.classes)}
        rows = old.labels.new_tensor([row_of[name] for name in self.extras[OLD_CLASSES].layout.classes])
        _, answers = best_of(method.classifier, method.classifier.inputs(old.features))
        return OldImages(old.transform(old.features), rows[old.labels], answers)


def labelled(images: Extra) -> Labelled:
    return Labelled(images.transform(images.features), images.labels)


def arranged(
    protocol: ClassAddition,
    pools: Mapping[str, Pool],
    split: str,
    metrics: Collection[str],
    old_pools: Mapping[str, Pool] | None,
) -> Arrangement:
    """`old_pools` are the splits of the dataset `old`, if it is needed."""
    with located(f"on the {split} classes"):
        shots, tests = _divided(protocol, pools[split], split)
    arrangement = AdditionArrangement(tests, {SHOTS: shots}, old_classes=() if protocol.adds else None)
    if set(metrics) & set(ON_OLD_IMAGES):
        old = _old_images(protocol, pools, old_pools)
        _refuse_shared_images(old, shots, tests)
        arrangement = replace(arrangement, extras={SHOTS: shots, OLD_CLASSES: old}, old_classes=old.layout.classes)
    if protocol.adds and protocol.old is None and (train := pools.get("train")):
        arrangement = replace(arrangement, trainable=part_of(train, is_spare(train, protocol.test_share)))
    return arrangement


def _divided(protocol: ClassAddition, pool: Pool, split: str) -> tuple[Pool, Pool]:
    """The new classes' images: those that shots are drawn from, and those to test on."""
    wanted = is_among(pool, protocol.classes if split == "test" else None)
    spare, tested = wanted & is_spare(pool, protocol.test_share), wanted & is_tested(pool, protocol.test_share)
    for rows, purpose in (spare, "draw shots from"), (tested, "test on"):
        for label in sorted(set(pool.labels[wanted]) - set(pool.labels[rows])):
            name = pool.layout.classes[label]
            raise FsbenchError(f"class '{name}' has no image to {purpose}. Add some, or leave it out of `classes`.")
    return part_of(pool, spare, protocol.shot_pool), part_of(pool, tested, protocol.test_images)


def _old_images(protocol: ClassAddition, pools: Mapping[str, Pool], old_pools: Mapping[str, Pool] | None) -> Pool:
    """The test images of the classes that the classifier has."""
    if old_pools is None:
        pool, share = pools.get("train"), protocol.test_share
    else:
        pool, share = old_pools.get("train") or old_pools.get("test"), 1
    if pool is None and old_pools is not None:
        raise FsbenchError("`old` needs a train or a test split. Give it one, or choose another dataset.")
    if pool is None:
        raise FsbenchError(
            "adding classes is scored on the old ones too, and the dataset has no training split to take them from. "
            "Name a dataset of them as `old`, ask for `metrics: [new accuracy]`, or set `mode: transfer`."
        )
    with located("on the old classes"):
        return part_of(pool, is_tested(pool, share), protocol.test_images)


def _refuse_shared_images(old: Pool, *new: Pool) -> None:
    if count := sum(shared_images(pool, old) for pool in new):
        raise FsbenchError(
            f"{count:,} of the new classes' images are among those of the old classes. "
            "Name only new ones under `classes`, and give `old` only images of the classifier's own."
        )
