"""Finding a plugin's checks, and running them."""

from collections.abc import Mapping
from typing import Any

from fsbench.checks.report import Report, run_checks
from fsbench.contracts.component import Component, kind_of
from fsbench.data.download import allowing_downloads
from fsbench.errors import FsbenchError, PluginError, suggestion
from fsbench.registry.index import providers, with_article
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place

CHECKED_KINDS = ("method", "backbone", "dataset", "operator")


def check(plugin: Any, kind: str | None = None, *, device: str = "cpu", download: bool = False) -> Report:
    """Check a method, backbone, dataset or operator against its contract. What it gets wrong is in the report.

    `plugin` is as in a suite: a name, `{"name": ..., "parameter": ...}`, a class, an instance or a function.
    FsbenchError is raised only if it can't be found or set up. Nothing is fetched unless `download` is set.
    """
    kind = kind or _kind_of(plugin)
    if kind not in CHECKED_KINDS:
        raise FsbenchError(f"there are no checks for a {kind}. Give a method, backbone, dataset or operator.")
    return check_choice(Choice.read(kind, plugin, Place(keys=(kind,))), device, download)


def check_choice(choice: Choice, device: str = "cpu", download: bool = False) -> Report:
    """`check`, for a plugin that a suite names."""
    from fsbench.checks import backbones, datasets, methods, operators
    from fsbench.checks.rig import Rig
    from fsbench.hardware import choose_device, seeded, true_float32

    component, chosen = choice.create(), choose_device(device)
    suites: dict[str, tuple[Any, Any]] = {
        "method": (methods.CHECKS, lambda: Rig(component, chosen)),
        "backbone": (backbones.CHECKS, lambda: backbones.Specimen(choice, chosen)),
        "dataset": (datasets.CHECKS, lambda: datasets.Loaded(component)),
        "operator": (operators.CHECKS, lambda: operators.Trial(component)),
    }
    checks, subject = suites[choice.kind]
    with allowing_downloads(download), seeded(0, chosen), true_float32():
        return Report(choice.kind, choice.name, run_checks(checks, subject(), type(component).__module__))


def _kind_of(plugin: Any) -> str:
    name = plugin.get("name") if isinstance(plugin, Mapping) else plugin
    if not isinstance(name, str):
        if isinstance(plugin, Component) or (isinstance(plugin, type) and issubclass(plugin, Component)):
            return kind_of(plugin if isinstance(plugin, type) else type(plugin))
        return "backbone" if hasattr(plugin, "state_dict") else "method" if callable(plugin) else "dataset"
    names = {kind: {provider.name for provider in providers(kind)} for kind in CHECKED_KINDS}
    kinds = [kind for kind in CHECKED_KINDS if name in names[kind]]
    if not kinds:
        known = set().union(*names.values())
        raise PluginError(f"no method, backbone, dataset or operator is named '{name}'. {suggestion(name, known)}")
    if len(kinds) > 1:
        raise PluginError(f"'{name}' is both {' and '.join(map(with_article, kinds))}. Say which kind to check.")
    return kinds[0]
