"""Planning class addition: which images are shots, which are tests, and which are of the classifier's own classes."""

from collections.abc import Mapping
from dataclasses import replace

from fsbench.addition.images import is_among, is_spare, is_tested, part_of, shared_images
from fsbench.addition.protocol import ON_OLD_IMAGES, ClassAddition
from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.metric import Metric
from fsbench.data.pool import Pool
from fsbench.errors import FsbenchError, located
from fsbench.jobs.addition import EvaluateAddition
from fsbench.jobs.job import Plugin
from fsbench.jobs.train import history_of
from fsbench.running.catalogue import Data
from fsbench.running.subjects import SubjectPlanner
from fsbench.suite.choice import Choice
from fsbench.suite.entries import Candidate


class AdditionPlanner(SubjectPlanner):
    def addition(
        self,
        protocol: Choice,
        setting: ClassAddition,
        metrics: Mapping[str, Plugin[Metric]],
        candidate: Candidate,
        data: Data,
        split: str,
        seed: int,
        title: str,
    ) -> EvaluateAddition:
        if split == "val":
            metrics = dict([next(iter(metrics.items()))])
            if metrics.keys() & ON_OLD_IMAGES:
                raise protocol.place.error(
                    "tuning goes by the first metric, and the old classes have only test images. "
                    "Put `new accuracy` first among the `metrics`."
                )
        needs_old = bool(metrics.keys() & ON_OLD_IMAGES)
        old = (
            self._once((protocol, data, "old"), lambda: self._old_images(protocol, setting, data))
            if needs_old
            else None
        )
        with located(f"{protocol.place}, on the {split} classes"):
            shots, tests = self._once((protocol, data, split), lambda: _divided(setting, data.pools[split], split))
            setting.check(shots.layout)
            self._once((shots, tests, old), lambda: _refuse_shared_images(old, shots, tests))
            bound = self._once((setting, shots, old), lambda: setting.bound(shots, old))
            if setting.adds and setting.old is None and "train" in data.pools:
                data = self._once((data, setting.test_share), lambda: _without_tests(data, setting.test_share))

        subject = self.subject(candidate, data, split, seed, tests)
        network, name = subject.network, data.used.name
        if setting.adds:
            assert isinstance(subject.method.component, ClassAdder), "`check_method` refuses any other"
            names = old.layout.classes if old else (), tests.layout.classes
            subject = replace(subject, classifier=self.classifier(candidate, network, data, *names))
        for training in history_of(network) if old else ():
            if old and (count := shared_images(old, training.data.base.pool)):
                raise candidate.method.place.error(
                    f"the backbone is trained on {count:,} of the old classes' {len(old):,} test images. Give `old` "
                    "other images, or remove `old` and the backbone's `dataset`, so that some are kept from training."
                )
        return EvaluateAddition(
            self.workspace,
            title,
            subject,
            self.catalogue.plugin(protocol, bound),
            metrics,
            shots=self.features(candidate, network, shots, f"{name} ({split}, shots)"),
            old=self.features(candidate, network, old, "the old classes") if old else None,
        )

    def _old_images(self, protocol: Choice, setting: ClassAddition, data: Data) -> Pool:
        """The test images of the classes that the classifier has."""
        if setting.old is not None:
            own = self.catalogue.data(Choice.read("dataset", setting.old, protocol.place / "old"))
            pool = own.pools.get("train") or own.pool("test", "`old`", protocol.place / "old")
            rows = is_tested(pool, share=1)
        elif "train" in data.pools:
            pool = data.pools["train"]
            rows = is_tested(pool, setting.test_share)
        else:
            raise protocol.place.error(
                "adding classes is scored on the old ones too, and the dataset has no training split to take them "
                "from. Name a dataset of them as `old`, ask for `metrics: [new accuracy]`, or set `mode: transfer`."
            )
        with located(f"{protocol.place}, on the old classes"):
            return part_of(pool, rows, setting.test_images)


def _divided(setting: ClassAddition, pool: Pool, split: str) -> tuple[Pool, Pool]:
    """The new classes' images: those that shots are drawn from, and those to test on."""
    wanted = is_among(pool, setting.classes if split == "test" else None)
    spare, tested = wanted & is_spare(pool, setting.test_share), wanted & is_tested(pool, setting.test_share)
    for rows, purpose in (spare, "draw shots from"), (tested, "test on"):
        for label in sorted(set(pool.labels[wanted]) - set(pool.labels[rows])):
            name = pool.layout.classes[label]
            raise FsbenchError(f"class '{name}' has no image to {purpose}. Add some, or leave it out of `classes`.")
    return part_of(pool, spare, setting.shot_pool), part_of(pool, tested, setting.test_images)


def _refuse_shared_images(old: Pool | None, *new: Pool) -> None:
    if old and (count := sum(shared_images(pool, old) for pool in new)):
        raise FsbenchError(
            f"{count:,} of the new classes' images are among those of the old classes. "
            "Name only new ones under `classes`, and give `old` only images of the classifier's own."
        )


def _without_tests(data: Data, share: float) -> Data:
    """The dataset as a classifier may be trained on it."""
    train = data.pools["train"]
    return replace(data, pools=data.pools | {"train": part_of(train, is_spare(train, share))})
