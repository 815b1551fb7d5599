"""Testing a method on features, in one setting."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.arrangement import Arrangement, Extra
from fsbench.contracts.method import Method
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Protocol, Scores
from fsbench.data.pool import Pool
from fsbench.embedding import norms_of, spaced_rows, transform_pool
from fsbench.hardware import reusing_memory, seeded, true_float32
from fsbench.jobs.classifier import ReadClassifier
from fsbench.jobs.embed import Embed
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.jobs.network import Network
from fsbench.training.unlabelled import content_order

# Bare numbers: a plan may have thousands of these, and a header takes longer to parse than they take to read.
SCORES = "scores.f8"


@dataclass(frozen=True, eq=False)
class Features:
    """A pool's features: those that it holds, or those of an embedding job."""

    pool: Pool
    job: Embed | None
    as_vectors: bool

    @property
    def identity(self) -> str:
        return self.job.key if self.job else self.pool.layout.fingerprint

    def load(self, device: torch.device) -> Tensor:
        """A private copy."""
        if self.job:
            return self.job.features().to(device)
        features = torch.from_numpy(self.pool.items[self.pool.order])
        return (features.flatten(1) if self.as_vectors else features).contiguous().to(device)


@dataclass(frozen=True, eq=False)
class Subject:
    """A method with all that it is tested on. What follows `features` is given only if it is needed."""

    method: Plugin[Method]
    network: Network | None
    features: Features
    base: Features | None
    classifier: ReadClassifier | None = None
    extras: Mapping[str, Features] = field(default_factory=dict)

    def prepare(self, features: Tensor) -> tuple[Method, Tensor]:
        """A fresh method that is ready to predict, and the pool as it wants it."""
        method = self.method.fresh()
        if self.network:
            method.attach(self.network.module() if method.inputs == "images" else None, self.network.head_for(method))
        if self.classifier and isinstance(method, ClassAdder):
            method.classifier = self.classifier.load(features.device)
        with torch.no_grad():
            if self.base and method.is_unsupervised:  # Rows in class order would give the labels away.
                method.observe_base(self.base.load(features.device)[content_order(self.base.pool)], None)
            elif self.base:
                labels = torch.tensor(self.base.pool.labels, device=features.device)
                method.observe_base(self.base.load(features.device), labels)
            else:
                method.observe_base(None, None)
        return method, self.transformed(method, features)

    def transformed(self, method: Method, features: Tensor) -> Tensor:
        """Any images' features, as the prepared method and its classifier want them."""
        if self.classifier and isinstance(method, ClassAdder):
            features = method.classifier.inputs(features)
        return transform_pool(method, features)

    def extra(self, name: str, method: Method, device: torch.device) -> Extra:
        source = self.extras[name]
        labels = torch.tensor(source.pool.labels, device=device)
        return Extra(source.load(device), labels, partial(self.transformed, method))


class Evaluate(Job):
    stage = "evaluate"

    def __init__(
        self,
        workspace: Workspace,
        title: str,
        subject: Subject,
        arrangement: Arrangement,
        setting: Plugin[Protocol],
        metrics: Mapping[str, Plugin[Metric]],
    ) -> None:
        sources = subject.network, subject.features, subject.base, *subject.extras.values()
        super().__init__(workspace, title, subject.classifier, *(source.job for source in sources if source))
        self.subject, self.arrangement, self.setting, self.metrics = subject, arrangement, setting, metrics

    def ingredients(self) -> list[Any]:
        subject = self.subject
        sources = [source and source.identity for source in (subject.network, subject.features, subject.base)]
        metrics = [(name, metric.digest) for name, metric in self.metrics.items()]
        return [
            subject.method.digest,
            sources,
            {name: source.identity for name, source in subject.extras.items()},
            subject.classifier and subject.classifier.key,
            self.setting.digest,
            metrics,
        ]

    def compute(self, folder: Path) -> dict[str, Any]:
        device, source = self.workspace.device, self.subject.features
        metrics = {name: metric.fresh() for name, metric in self.metrics.items()}
        features = source.load(device)
        norms = norms_of(features[spaced_rows(len(features))]) if features.ndim == 2 else None
        with seeded(0, device), true_float32(), reusing_memory():
            began = time.perf_counter()
            method, features = self.subject.prepare(features)
            extras = {name: self.subject.extra(name, method, device) for name in self.subject.extras}
            scores = self.arrangement.score(self.setting.fresh(), method, features, metrics, extras)
            seconds = time.perf_counter() - began
        # In one row, since metrics may have different numbers of scores.
        (folder / SCORES).write_bytes(np.concatenate([scores[name] for name in metrics], dtype="<f8").tobytes())
        gpu = {"gpu": torch.cuda.get_device_name(device)} if device.type == "cuda" else {}
        return {
            "seconds": float(f"{seconds:.4g}"),
            "counts": [len(scores[name]) for name in metrics],
            "norms": norms,
            "notes": getattr(method, "notes", []),
            "provenance": {"fsbench": version("fsbench"), "torch": torch.__version__, "device": device.type, **gpu},
            **(source.job.facts() if source.job else {}),
        }

    def scores(self) -> dict[str, Scores]:
        ends = np.cumsum(self.facts()["counts"])[:-1]
        return dict(zip(self.metrics, np.split(np.fromfile(self.result() / SCORES, "<f8"), ends), strict=True))
