"""What can be checked of a suite once its plugins are loaded, before any data is."""

from collections.abc import Collection
from contextlib import suppress

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.errors import PluginError, located
from fsbench.running.catalogue import Catalogue
from fsbench.suite.backbones import Training
from fsbench.suite.choice import Choice
from fsbench.suite.entries import Candidate
from fsbench.suite.model import Benchmark, Suite
from fsbench.suite.rows import Rows, rows_of
from fsbench.training.fitting import check_trainable


def check_suite(suite: Suite, selected: Collection[Benchmark], catalogue: Catalogue) -> list[Rows]:
    """Check every benchmark's parameters, and return the rows of those `selected`.

    A plugin that is absent or broken matters only where it is to run.
    """
    rows = [_check_benchmark(benchmark, catalogue) for benchmark in selected]
    for benchmark in suite.benchmarks.values():
        if benchmark not in selected:
            with suppress(PluginError):
                _check_benchmark(benchmark, catalogue)
    for backbone in suite.backbones.named.values():
        with suppress(PluginError):
            _check_backbone(backbone, catalogue)
    return rows


def _check_benchmark(benchmark: Benchmark, catalogue: Catalogue) -> Rows:
    rows = rows_of(benchmark)
    for choice in (benchmark.dataset, *rows.metrics.values()):
        catalogue.component(choice)
    for entry in benchmark.entries:
        for candidate in entry.candidates:
            _check_method(candidate, catalogue)
            _check_backbone(candidate.backbone, catalogue)
    return rows


def _check_method(candidate: Candidate, catalogue: Catalogue) -> None:
    choice, backbone = candidate.method, candidate.backbone
    method: Method = catalogue.component(choice)
    if not overrides(method, Method, "predict"):
        raise choice.place.error(f"'{choice.name}' has no `predict`, so it can't be tested. Give it one.")
    if method.inputs not in ("vectors", "maps", "images"):
        raise choice.place.error(f"'{choice.name}' has inputs = '{method.inputs}'. Set vectors, maps or images.")
    trainer = catalogue.component(backbone.method) if isinstance(backbone, Training) else None
    if method.needs_training and type(trainer) is not type(method):
        raise choice.place.error(f"'{choice.name}' works only after its own training. Add `backbone` and `train`.")
    if backbone is None and (method.inputs == "images" or overrides(method, Method, "encode")):
        raise choice.place.error(f"'{choice.name}' works on images. Give the entry a `backbone`.")


def _check_backbone(backbone: Choice | Training | None, catalogue: Catalogue) -> None:
    while isinstance(backbone, Training):
        method = catalogue.component(backbone.method)
        with located(backbone.place):
            check_trainable(method, backbone.recipe)
        if backbone.dataset:
            catalogue.component(backbone.dataset)
        backbone = backbone.start
    if backbone:
        catalogue.component(backbone)
