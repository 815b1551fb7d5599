"""The pluggy hooks: for what has many providers, or many listeners."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from fsbench.errors import describe

if TYPE_CHECKING:
    from fsbench.contracts.component import Component
    from fsbench.contracts.layout import Layout
    from fsbench.records.listing import Listing
    from fsbench.records.record import Record

hookimpl = pluggy.HookimplMarker("fsbench")
hookspec = pluggy.HookspecMarker("fsbench")


class Hooks:
    """Implement any of these under `@fsbench.hookimpl`, taking just the arguments that you need."""

    @hookspec
    def fsbench_components(self) -> Iterable[type[Component]] | None:
        """Offer methods, backbones, datasets, protocols, metrics or operators."""

    @hookspec
    def fsbench_job_started(self, stage: str, title: str) -> None:
        """Something that is not in the cache is about to be computed."""

    @hookspec
    def fsbench_progress(self, task: str, done: int, total: int) -> None:
        """A long task has advanced."""

    @hookspec
    def fsbench_row_finished(self, record: Record, layout: Layout, folder: Path) -> None:
        """A row has its result, freshly computed or from the cache. `folder` is the benchmark's output folder."""

    @hookspec
    def fsbench_entry_failed(self, benchmark: str, label: str, error: Exception) -> None:
        """An entry has failed. The run goes on."""

    @hookspec
    def fsbench_benchmark_finished(self, listing: Listing, folder: Path) -> None:
        """All of a benchmark's entries have finished or failed."""


@cache
def manager() -> pluggy.PluginManager:
    """The plugin manager, with the modules of the `fsbench.hooks` entry points registered."""
    plugins = pluggy.PluginManager("fsbench")
    plugins.add_hookspecs(Hooks)
    for entry_point in entry_points(group="fsbench.hooks"):
        try:
            plugins.register(entry_point.load())
        except Exception as error:
            # No suite names a listener, so a broken one must not stop the run.
            package = entry_point.dist.name if entry_point.dist else entry_point.module
            warnings.warn(f"the hooks of package {package} are broken, and left out: {describe(error)}", stacklevel=1)
    return plugins


@contextmanager
def listening(*listeners: object) -> Iterator[None]:
    """Register hook implementations for the length of a block."""
    try:
        for listener in listeners:
            manager().register(listener)
        yield
    finally:
        for listener in filter(manager().is_registered, listeners):
            manager().unregister(listener)


def progress(task: str, total: int) -> Callable[[int], None]:
    """A function that reports how much of a task is done."""
    return lambda done: manager().hook.fsbench_progress(task=task, done=done, total=total)
