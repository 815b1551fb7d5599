"""The `class-addition` protocol."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from fsbench.contracts.component import overrides
from fsbench.contracts.layout import Layout
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.episodes.episodic import Images, Seed
from fsbench.episodes.sampler import SAMPLER_VERSION, Integers, Purpose, choose, random_bits, stream
from fsbench.errors import FsbenchError

if TYPE_CHECKING:
    from fsbench.contracts.arrangement import Arrangement, Pools
    from fsbench.contracts.method import Method
    from fsbench.data.pool import Pool
    from fsbench.statistics import Estimates

ACCURACY, MEDIAN = "accuracy", "median accuracy"
NEW, OLD, OLD_BEFORE, INTERFERENCE = "new accuracy", "old accuracy", "old accuracy before", "interference"
ON_OLD_IMAGES = (OLD, OLD_BEFORE, INTERFERENCE)


class ClassAddition(Protocol):
    """Give a trained classifier new classes from a few images each, in many trials. Every entry gets the same ones."""

    version = SAMPLER_VERSION
    family = "class-addition"
    default_metrics = ()
    covers = "the choice of trials, of the images that shots are drawn from and of test images", "the trials"

    mode: Literal["add", "transfer"] = "add"
    """`add` puts the new classes beside the old ones, and `transfer` puts them in their place."""
    shots: Images | Annotated[list[Images], Field(min_length=1)] = 1
    """Images of each new class in a trial. A list gives a table for each value."""
    trials: Annotated[int, Field(ge=1, le=10_000)] = 100
    """Each draws its own shots, and is scored on all the test images."""
    classes: Annotated[list[str], Field(min_length=1)] | None = None
    """The new classes. Defaults to all the test classes."""
    old: Any = None
    """A dataset with test images of the classifier's own classes. Defaults to those of the training split."""
    shot_pool: PositiveInt | None = None
    """Draw shots from at most this many images a class, and embed no others. Records hold the smallest class's."""
    test_images: PositiveInt | None = None
    """Test on at most this many images of each class, new or old."""
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """The share of each class that is tested on, if the dataset holds out no images of its own."""
    seed: Seed = 0
    """Decides the shots, and the noise that a method gets in each trial."""
    sources: str | None = None
    """Leave it unset. In records, it is the fingerprint of the shot pool and of the old classes' images."""

    def __post_init__(self) -> None:
        if self.old is not None and not self.adds:
            raise ValueError("transfer mode drops the old classes. Remove `old`, or set `mode: add`")

    @property
    def adds(self) -> bool:
        return self.mode == "add"

    @property
    def shot_count(self) -> int:
        assert isinstance(self.shots, int), "call settings() first"
        return self.shots

    def settings(self) -> list[Self]:
        values = self.shots if isinstance(self.shots, list) else [self.shots]
        return [replace(self, shots=shots) for shots in dict.fromkeys(values)]

    def title(self) -> str:
        return f"{self.shots}-shot {'addition' if self.adds else 'transfer'}"

    def own_metrics(self) -> tuple[str, ...]:
        return (NEW, *ON_OLD_IMAGES) if self.adds else (ACCURACY, MEDIAN)

    def check_method(self, method: Method) -> None:
        from fsbench.contracts.adder import ClassAdder

        if isinstance(method, ClassAdder):
            if not overrides(method, ClassAdder, "new_rows"):
                raise FsbenchError("has no `new_rows`, so it can't be tested. Give it one.")
            return
        super().check_method(method)
        if self.adds:
            raise FsbenchError("makes no rows to add to a classifier. Choose a method that does, or `mode: transfer`.")
        if method.transductive:
            raise FsbenchError("is transductive, and a classifier sees one test image at a time. Choose another.")

    def check_tuning(self, metric: str) -> None:
        if metric in ON_OLD_IMAGES:
            raise FsbenchError(
                "tuning goes by the first metric, and the old classes have only test images. "
                f"Put `{NEW}` first among the `metrics`."
            )

    def datasets(self, metrics: Collection[str]) -> dict[str, Any]:
        return {"old": self.old} if self.old is not None and set(metrics) & set(ON_OLD_IMAGES) else {}

    def arrange(self, pools: Pools, split: str, metrics: Collection[str], datasets: Mapping[str, Pools]) -> Arrangement:
        from fsbench.addition.arrangement import arranged

        return arranged(self, pools, split, metrics, datasets.get("old"))

    def bound(self, pool: Pool, old: Pool | None = None) -> Self:
        """`pool` holds the images that shots are drawn from."""
        sources = "-".join(each.layout.fingerprint[:12] for each in (pool, old) if each)
        return replace(self, shot_pool=min(pool.layout.sizes), sources=sources)

    def check(self, layout: Layout) -> None:
        """`layout` is that of the images that shots are drawn from."""
        if not self.adds and len(layout.classes) < 2:
            raise FsbenchError("transfer to a single class scores 100% whatever the method. Give it more classes.")
        size, name = min(zip(layout.sizes, layout.classes, strict=True))
        if size < self.shot_count:
            raise FsbenchError(
                f"class '{name}' has {size} images to draw shots from, and {self.shots} shots are asked for. "
                "Lower `shots`, raise `shot_pool`, or add images."
            )

    def draws(self, sizes: Sequence[int], numbers: Integers) -> Integers:
        """The shots of the trials with these `numbers`: (trials, classes, shots). Fewer shots are the start of more."""
        streams, counts = random_bits(stream(self.seed, numbers, Purpose.IMAGES), len(sizes)).T, np.array(sizes)
        return (choose(streams, counts, self.shot_count) + counts.cumsum() - counts).transpose(1, 2, 0)

    def scores(self, metric: str, by_trial: Scores, by_image: Scores) -> Scores:
        """What a record keeps: each trial's mean, then each image's. Together they average to the metric's value."""
        shift = np.median(by_trial) - by_trial.mean() if metric == MEDIAN else 0
        return np.concatenate([by_trial, by_image]) + shift

    def estimates_of(self, metric: str, scores: Scores, layout: Layout) -> Estimates:
        from fsbench.statistics.trials import estimate_trials

        assert self.shot_pool is not None, "call bound() first"
        by_trial, by_image = np.split(scores, [self.trials], axis=1)
        # Old classes often have an image or two each, which is too few to tell a class's level from its spread.
        sizes = [by_image.shape[1]] if metric in ON_OLD_IMAGES else layout.sizes
        used = 0 if metric == OLD_BEFORE else self.shot_count / self.shot_pool
        estimates = estimate_trials(by_trial, by_image, sizes, used, is_median=metric == MEDIAN)
        return replace(estimates, means=scores.mean(axis=1), lower_is_better=metric == INTERFERENCE)
