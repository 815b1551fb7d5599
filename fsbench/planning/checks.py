"""What can be checked of a suite once its plugins are loaded, before any data is."""

from collections.abc import Collection
from contextlib import suppress

from fsbench.contracts.component import overrides, parameters
from fsbench.contracts.method import Method, NoMethod
from fsbench.contracts.protocol import Protocol
from fsbench.errors import FsbenchError, PluginError, located, suggestion
from fsbench.planning.catalogue import Catalogue
from fsbench.registry.index import providers
from fsbench.suite.backbones import Training, choices_behind, lineage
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


def datasets_of(choice: Choice, protocol: Protocol, metrics: Collection[str]) -> dict[str, Choice]:
    """The datasets that a protocol's own parameters name."""
    return {key: Choice.read("dataset", value, choice.place / key) for key, value in protocol.datasets(metrics).items()}


def _check_benchmark(benchmark: Benchmark, catalogue: Catalogue) -> Rows:
    rows, protocol = rows_of(benchmark), catalogue.component(benchmark.protocol)
    for dataset in benchmark.dataset, *datasets_of(benchmark.protocol, protocol, rows.metrics).values():
        catalogue.component(dataset)
    for metric in rows.metrics.values():
        _check_metric(metric, protocol, catalogue)
    for entry in benchmark.entries:
        if entry.is_tuned:
            with located(entry.place / "tune"):
                protocol.check_tuning(next(iter(rows.metrics)))
        for candidate in entry.candidates:
            _check_method(candidate, protocol, catalogue)
            _check_backbone(candidate.backbone, catalogue)
    return rows


def _check_metric(choice: Choice, protocol: Protocol, catalogue: Catalogue) -> None:
    own = protocol.own_metrics()
    if protocol.own_metric(choice.name) and choice.given:
        return
    if own and not choice.given and choice.name not in {provider.name for provider in providers("metric")}:
        raise PluginError(f"{choice.place}: no metric is named '{choice.name}'. {suggestion(choice.name, own)}")
    if (family := catalogue.component(choice).family) != protocol.family:
        remedy = suggestion(choice.name, own or protocol.default_metrics)
        raise choice.place.error(f"'{choice.name}' is a metric for {family}, not for {protocol.family}. {remedy}")


def _check_method(candidate: Candidate, protocol: Protocol, catalogue: Catalogue) -> None:
    choice, backbone = candidate.method, candidate.backbone
    method: Method = catalogue.component(choice)
    try:
        protocol.check_method(method)
    except FsbenchError as error:
        if isinstance(method, NoMethod):
            cause = "this protocol tests a method, and the entry names none. Add `method: NAME`, or use `retrieval`."
            raise choice.place.error(cause) from None
        raise choice.place.error(f"'{choice.name}' {error}") from None
    if method.inputs not in ("vectors", "maps", "images"):
        raise choice.place.error(f"'{choice.name}' has inputs = '{method.inputs}'. Set vectors, maps or images.")
    _check_training(method, choice, backbone, catalogue)
    if backbone is None and (method.inputs == "images" or overrides(method, Method, "encode")):
        raise choice.place.error(f"'{choice.name}' works on images. Give the entry a `backbone`.")


def _check_training(method: Method, choice: Choice, backbone: Choice | Training | None, catalogue: Catalogue) -> None:
    """Refuse a method that doesn't go with how its backbone was trained."""
    trainer = catalogue.component(backbone.method) if isinstance(backbone, Training) else None
    if type(trainer) is not type(method):
        if method.needs_training:
            raise choice.place.error(f"'{choice.name}' works only after its own training. Add `backbone` and `train`.")
        if isinstance(backbone, Training) and backbone.recipe.frozen:
            raise choice.place.error(
                "the backbone was frozen, so all that its training learned is in the modules of "
                f"'{backbone.method.name}'. Give the entry that method."
            )
    elif trainer and method.free_after_training is not None:
        for name, trained in parameters(trainer).items():
            if name not in method.free_after_training and (given := getattr(method, name)) != trained:
                raise choice.place.error(
                    f"`{name}` is {given} here, and the backbone was trained with {trained}. "
                    "Set the same, or give the entry a `train` of its own."
                )


def _check_backbone(backbone: Choice | Training | None, catalogue: Catalogue) -> None:
    for choice in choices_behind(backbone):
        catalogue.component(choice)
    for training in lineage(backbone):
        if isinstance(training, Training):
            method = catalogue.component(training.method)
            with located(training.place):
                check_trainable(method, training.recipe)
