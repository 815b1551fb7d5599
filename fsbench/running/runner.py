"""Carrying out a plan. What becomes of the results is up to those who listen to the hooks."""

import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fsbench.cache.source import release_of
from fsbench.errors import FsbenchError, describe
from fsbench.records.shelf import Shelf
from fsbench.registry.hooks import manager
from fsbench.running.plan import BenchmarkPlan
from fsbench.running.results import records_of
from fsbench.suite.entries import Entry


@dataclass(frozen=True, eq=False)
class Failure:
    entry: Entry
    error: BaseException

    def __str__(self) -> str:
        cause = describe(self.error)
        if not isinstance(self.error, FsbenchError):
            cause += _origin(self.error)
        return f"{self.entry.place}: '{self.entry.label}' failed: {cause}"


def execute(plans: Iterable[BenchmarkPlan]) -> list[Failure]:
    """Run every task. An entry that fails doesn't stop the rest."""
    hooks, failures = manager().hook, dict[Entry, Failure]()
    for plan in plans:
        benchmark = plan.rows.benchmark
        for task in plan.tasks:
            entry, layout = task.cell.entry, task.data.pools["test"].layout
            try:
                task.setting.keep(Shelf(benchmark.folder, benchmark.name).folder)
                for record in records_of(task, benchmark.name):
                    hooks.fsbench_row_finished(record=record, layout=layout, folder=benchmark.folder)
            except (Exception, SystemExit) as error:
                if entry not in failures:
                    failures[entry] = Failure(entry, error)
                    hooks.fsbench_entry_failed(benchmark=benchmark.name, label=entry.label, error=error)
        hooks.fsbench_benchmark_finished(listing=plan.rows.listing, folder=benchmark.folder)
    return list(failures.values())


def _origin(error: BaseException) -> str:
    """The last line of a plugin that the error passed through."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package != "fsbench" and package not in sys.stdlib_module_names and not release_of(package):
            return f" (at {Path(frame.f_code.co_filename).name}:{line})"
    return ""
