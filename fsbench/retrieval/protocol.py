"""The retrieval protocol."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fsbench.contracts.component import overrides
from fsbench.contracts.layout import Layout
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.episodes.episodic import Seed
from fsbench.errors import FsbenchError
from fsbench.retrieval.metrics import NMI, MapAtR, Recall, RPrecision

if TYPE_CHECKING:
    from torch import Tensor

    from fsbench.contracts.method import Method
    from fsbench.statistics import Estimates

NAMED: dict[str, type[Metric]] = {"map@r": MapAtR, "r-precision": RPrecision, "nmi": NMI}


class Retrieval(Protocol):
    """Every test image searches all the others by cosine, and should find those of its own class.

    Its trials are the classes: a record holds each one's jackknife pseudo-value, and their mean is the score.
    """

    family = "retrieval"
    default_metrics = ("recall@1", "recall@2", "recall@4", "recall@8", "map@r", "r-precision")
    covers = ("the choice of test classes and of their images", "those classes and images")

    seed: Seed = 0
    """Starts the k-means behind `nmi`. Nothing else is random."""

    def title(self) -> str:
        return "Retrieval"

    def own_metrics(self) -> tuple[str, ...]:
        return (*self.default_metrics, "nmi")

    def own_metric(self, name: str) -> Metric | None:
        if recall := re.fullmatch(r"recall@([1-9][0-9]{0,8})", name):
            return Recall(k=int(recall[1]))
        return NAMED[name]() if name in NAMED else None

    def check_method(self, method: Method) -> None:
        if method.inputs == "images":
            raise FsbenchError(
                "adapts the backbone to each episode, and retrieval has none. "
                "Train the backbone under `backbones:`, and name it in an entry without a method."
            )

    def check(self, layout: Layout) -> None:
        if len(layout.classes) < 2:
            raise FsbenchError("retrieval needs two classes, since with one every neighbour is right. Add classes.")
        if lonely := [name for name, size in zip(layout.classes, layout.sizes, strict=True) if size < 2]:
            others = f", as do {len(lonely) - 1:,} more" * (len(lonely) > 1)
            raise FsbenchError(
                f"the class '{lonely[0]}' has only one image{others}, so there is no second image to retrieve. "
                "Give every class at least two images, or remove it."
            )

    def evaluate(
        self, method: Method, features: Tensor, layout: Layout, metrics: Mapping[str, Metric]
    ) -> dict[str, Scores]:
        from fsbench.contracts.method import Method
        from fsbench.retrieval.scoring import score_retrieval
        from fsbench.statistics.classes import pseudo_values

        if overrides(method, Method, "predict") and not overrides(method, Method, "retrieval_vectors"):
            method.note("its features are ranked by cosine, and its own classifier is not used")
        results = score_retrieval(method, features, layout.sizes, metrics, self.seed)
        return {name: pseudo_values(*result) for name, result in results.items()}

    def estimates(self, scores: Scores, layout: Layout) -> Estimates:
        from fsbench.statistics import estimate_classes

        return estimate_classes(scores, layout.sizes, layout.families)
