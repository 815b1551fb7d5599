"""Testing a method in one setting of class addition, which takes more than the test images."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from fsbench.addition.protocol import ClassAddition
from fsbench.addition.trials import Labelled, OldImages, best_of, run_trials
from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.method import Method
from fsbench.contracts.metric import Metric
from fsbench.contracts.protocol import Scores
from fsbench.jobs.evaluate import Evaluate, Features


class EvaluateAddition(Evaluate):
    """The subject's features are the new classes' test images."""

    def __init__(self, *arguments: Any, shots: Features, old: Features | None) -> None:
        super().__init__(*arguments)
        self.shots, self.old = shots, old
        self.inputs += [source.job for source in (shots, old) if source and source.job]

    def ingredients(self) -> list[Any]:
        common_code = self.workspace.keys.of_module(Evaluate.__module__)
        return [*super().ingredients(), common_code, self.shots.identity, self.old and self.old.identity]

    def score(self, method: Method, features: Tensor, metrics: Mapping[str, Metric]) -> dict[str, Scores]:
        setting = self.setting.fresh()
        assert isinstance(setting, ClassAddition)
        tests = Labelled(features, self._labels(self.subject.features))
        return run_trials(setting, method, self.shot_pool(method), tests, self._old_images(method))

    def shot_pool(self, method: Method) -> Labelled:
        features = self.shots.load(self.workspace.device)
        return Labelled(self.subject.transformed(method, features), self._labels(self.shots))

    def _old_images(self, method: Method) -> OldImages | None:
        if self.old is None:
            return None
        assert isinstance(method, ClassAdder)
        classifier, device = method.classifier, self.workspace.device
        features, row_of = self.old.load(device), {name: row for row, name in enumerate(classifier.classes)}
        rows = torch.tensor([row_of[name] for name in self.old.pool.layout.classes], device=device)
        _, answers = best_of(classifier, classifier.inputs(features))
        return OldImages(self.subject.transformed(method, features), rows[self._labels(self.old)], answers)

    def _labels(self, source: Features) -> Tensor:
        return torch.tensor(source.pool.labels, device=self.workspace.device)
