"""Reading the classifier that a network or a dataset comes with."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from fsbench.addition.layers import linear_map
from fsbench.contracts.classifier import Classifier
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded, true_float32
from fsbench.jobs.job import Job, Workspace
from fsbench.jobs.network import Built, load_checkpoint
from fsbench.jobs.train import Train
from fsbench.weights import save_weights

ROWS = "rows.safetensors"
NO_HEAD = (
    "has no classifier head, and classes can be added only to one. Choose a pretrained classifier, "
    "or a backbone that is trained with a method that keeps a row of weights for each class."
)


class ReadClassifier(Job):
    """It comes before any embedding, so that a missing head or a strange class is reported at once."""

    stage = "classifier"

    def __init__(
        self, workspace: Workspace, source: Built | Train | Classifier, old: Sequence[str] = (), new: Sequence[str] = ()
    ) -> None:
        """The classifier must have the classes `old`, and none of `new`."""
        if isinstance(source, Classifier):
            super().__init__(workspace, "of the dataset")
        else:
            super().__init__(workspace, f"of {source.built.title}", source.job)
        self.source, self.old, self.new = source, old, new

    def ingredients(self) -> list[Any]:
        source = self.source
        if isinstance(source, Classifier):
            return [self.workspace.keys.of_object(vars(source)), self.old, self.new]
        trainer = [source.method.digest, source.data.train.layout.classes] if isinstance(source, Train) else None
        return [source.identity, trainer, self.old, self.new]

    def compute(self, folder: Path) -> dict[str, Any]:
        found = self.source
        if not isinstance(found, Classifier):
            found = _of_trained(found) if isinstance(found, Train) else _of_built(found)
        check_classes(found.classes, self.old, self.new)
        save_weights({"weight": found.weight, "bias": found.bias}, folder / ROWS)
        return {"classes": found.classes, "normalize": found.normalize}

    def load(self, device: torch.device) -> Classifier:
        parts: dict[str, Any] = load_file(self.result() / ROWS) | self.facts()
        return Classifier.of(**parts).to(device)


def check_classes(known: Sequence[str], old: Collection[str], new: Collection[str]) -> None:
    if strangers := sorted(set(old) - set(known)):
        raise FsbenchError(
            f"the classifier has no output for {len(strangers):,} of the old classes, such as '{strangers[0]}'. "
            f"Its own have names such as '{known[0]}': give `old` images of those, under the same names."
        )
    for name in sorted(set(new) & set(known)):
        restarts = " If the new classes are numbered anew, give them numbers that follow the old." * name.isdecimal()
        raise FsbenchError(f"the classifier has the class '{name}' already. Name only new `classes`.{restarts}")


@torch.no_grad()
def _of_built(network: Built) -> Classifier:
    backbone, wanted, device = network.backbone.fresh(), network.preprocessing, network.workspace.device
    with seeded(network.seed, torch.device("cpu")), true_float32():
        if (whole := backbone.build_classifier(wanted)) is None:
            raise FsbenchError(f"the backbone '{network.backbone.used.name}' {NO_HEAD}")
        try:
            load_checkpoint(backbone, whole)
        except FsbenchError as error:
            raise FsbenchError(f"{error} The file must hold the classifier head too, for its `classes`.") from error
        images = torch.randn(2, wanted.channels, wanted.size, wanted.size).to(device)
        weight, bias = linear_map(whole.to(device).eval(), images, network.module()(images).flatten(1))
    return Classifier.of(weight, bias, backbone.class_names())


@torch.no_grad()
def _of_trained(training: Train) -> Classifier:
    method = training.method.fresh()
    method.attach(None, training.head_for(method))
    return Classifier.of(*method.class_weights(), training.data.train.layout.classes, method.normalize)
