"""The contract checks, for a plugin's own pytest suite.

@pytest.mark.parametrize(("kind", "name"), registered("my-package"))
def test_contract(kind, name):
    assert_contract(name, kind)
"""

from typing import Any

from fsbench.checks import CHECKED_KINDS, check
from fsbench.errors import PluginError
from fsbench.registry.index import providers


def assert_contract(plugin: Any, kind: str | None = None, *, device: str = "cpu", download: bool = False) -> None:
    """Fail unless the plugin passes `fsbench.checks.check`. If it awaits a download, the test is skipped."""
    __tracebackhide__ = True
    report = check(plugin, kind, device=device, download=download)
    if report.failures:
        raise AssertionError(str(report)) from report.failures[0].error
    if not report.passed:
        import pytest

        pytest.skip(next(outcome.detail for outcome in report.outcomes if outcome.status == "blocked"))


def registered(package: str | None = None) -> list[tuple[str, str]]:
    """The kind and name of each installed plugin that has checks, or of those of one package."""
    everything = [provider for kind in CHECKED_KINDS for provider in providers(kind)]
    found = [(each.kind, each.name) for each in everything if package in (None, each.package.partition(" ")[0])]
    if not found:  # Otherwise pytest would run nothing, and say that all is well.
        raise PluginError(f"the package '{package}' registers no plugin. Check its name, and install it again.")
    return found
