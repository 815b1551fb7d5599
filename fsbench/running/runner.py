"""Carrying out a plan. What becomes of the results is up to those who listen to the hooks."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from fsbench.jobs.causes import cause_of
from fsbench.planning.planner import Task
from fsbench.registry.hooks import manager
from fsbench.running.plan import BenchmarkPlan
from fsbench.running.results import records_of
from fsbench.suite.entries import Entry
from fsbench.suite.model import Benchmark


@dataclass(frozen=True, eq=False)
class Failure:
    """An entry that failed or, with no entry, a listener at the end of a benchmark."""

    benchmark: Benchmark
    entry: Entry | None
    error: BaseException
    has_earlier_records: bool = False

    def __str__(self) -> str:
        cause = cause_of(self.error)
        if self.entry is None:
            return f"{self.benchmark.place}: finishing this benchmark failed: {cause}"
        kept = " [The board still shows this entry's earlier results.]" * self.has_earlier_records
        return f"{self.entry.place}: '{self.entry.label}' failed: {cause}{kept}"


def execute(plans: Iterable[BenchmarkPlan], wait_for: Callable[[Task], None] = lambda task: None) -> list[Failure]:
    """Run every task. An entry that fails doesn't stop the rest.

    Where workers do the jobs, `wait_for` returns once a task's are in the cache or have failed.
    """
    hooks, failures = manager().hook, dict[Entry | Benchmark, Failure]()
    for plan in plans:
        benchmark, shelf = plan.rows.benchmark, plan.rows.benchmark.shelf
        for task in plan.tasks:
            wait_for(task)
            entry, layout, unfinished = task.cell.entry, task.layout, set(task.cell.ids.values())
            try:
                task.setting.keep(shelf.folder)
                for record in records_of(task, benchmark.name):
                    unfinished.remove(record.id)
                    hooks.fsbench_row_finished(record=record, layout=layout, folder=benchmark.folder)
            except (Exception, SystemExit) as error:
                if entry not in failures:
                    has_earlier = any(shelf.record_path(row).exists() for row in unfinished)
                    failures[entry] = Failure(benchmark, entry, error, has_earlier)
                    with suppress(Exception):  # The entry's own error is the one to report.
                        hooks.fsbench_entry_failed(benchmark=benchmark.name, label=entry.label, error=error)
        try:
            hooks.fsbench_benchmark_finished(listing=plan.rows.listing, folder=benchmark.folder)
        except Exception as error:
            failures[benchmark] = Failure(benchmark, None, error)
    return list(failures.values())
