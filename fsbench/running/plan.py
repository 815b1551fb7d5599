"""The plan of a run: checked whole, before any work starts."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fsbench.cache.leases import lease
from fsbench.data.download import allowing_downloads
from fsbench.errors import FsbenchError, NotDownloadedError, check_known
from fsbench.hardware import choose_device
from fsbench.jobs.job import Job, Workspace
from fsbench.planning.catalogue import Catalogue
from fsbench.planning.checks import check_suite
from fsbench.planning.planner import Planner, Task
from fsbench.registry.index import installed
from fsbench.registry.local import local_files
from fsbench.running.results import tune
from fsbench.suite.model import Benchmark, Suite
from fsbench.suite.rows import Cell, Rows


@dataclass(frozen=True, eq=False)
class BenchmarkPlan:
    rows: Rows
    tasks: list[Task]
    awaits: str | None = None
    """In a dry run: the download without which it can't be planned."""

    def jobs(self) -> Iterator[tuple[Job, bool]]:
        """Each job that the rows rest on, and whether it is cached. The inputs of a cached job aren't needed."""
        seen: set[Job] = set()

        def visit(job: Job) -> Iterator[tuple[Job, bool]]:
            if job not in seen:
                seen.add(job)
                if not (is_cached := job.is_cached()):
                    for needed in job.inputs:
                        yield from visit(needed)
                yield job, is_cached

        for task in self.tasks:
            trials = task.trials
            # Until tuning has run, the first contender stands in for the winner.
            winner = tune(task)[0] if all(job.is_cached() for job in trials) else task.contenders[0]
            for job in (*trials, *winner.test.values()):
                yield from visit(job)


@contextmanager
def planned(
    suite: Suite,
    benchmarks: Collection[Benchmark],
    *,
    device: str = "auto",
    labels: Collection[str] = (),
    missing: bool = False,
    dry: bool = False,
) -> Iterator[list[BenchmarkPlan]]:
    """Plan `benchmarks`: all their entries, or those with `labels`, or just the rows that are `missing` a record.

    The suite's own plugins stay loaded for the length of the block.
    """
    workspace = Workspace(choose_device(device))
    known = {entry.label for benchmark in benchmarks for entry in benchmark.entries}
    for label in labels:
        check_known(label, "entry is labelled", known)

    def wanted(rows: Rows) -> list[Cell]:
        cells = [cell for cell in rows.cells if not labels or cell.entry.label in labels]
        return [_unrecorded(rows, cell) for cell in cells] if missing else cells

    with planned_in(workspace, suite, benchmarks, wanted, downloads=not dry) as plans:
        yield plans


@contextmanager
def planned_in(
    workspace: Workspace,
    suite: Suite,
    benchmarks: Collection[Benchmark],
    wanted: Callable[[Rows], list[Cell]],
    downloads: bool,
) -> Iterator[list[BenchmarkPlan]]:
    """Plan the `wanted` cells of each benchmark. What the block uses of the cache is safe from pruning."""
    installed.cache_clear()
    catalogue = Catalogue(workspace.keys)
    with lease(), local_files(suite.plugins):
        all_rows = check_suite(suite, benchmarks, catalogue)
        planner = Planner(workspace, catalogue)
        with allowing_downloads(downloads):
            plans = [_plan(planner, rows, cells) for rows in all_rows if (cells := wanted(rows))]
        yield plans


def _plan(planner: Planner, rows: Rows, cells: list[Cell]) -> BenchmarkPlan:
    try:
        return BenchmarkPlan(rows, [planner.task(rows, cell) for cell in cells if cell.ids])
    except NotDownloadedError as error:
        return BenchmarkPlan(rows, [], awaits=str(error))


def _unrecorded(rows: Rows, cell: Cell) -> Cell:
    """The cell with just the seeds that lack a whole record. Tuning is over all seeds, so it takes all or none."""
    shelf = rows.benchmark.shelf

    def is_recorded(row_id: str) -> bool:
        with suppress(FsbenchError):
            return (record := shelf.record(row_id)) is not None and rows.metrics.keys() <= record.scores.keys()
        return False

    ids = {seed: row_id for seed, row_id in cell.ids.items() if not is_recorded(row_id)}
    return cell if ids and cell.entry.is_tuned else Cell(cell.entry, cell.setting, ids)
