"""Describing a plan so that another process can make the same one."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch

from fsbench.cache.leases import lease
from fsbench.errors import FsbenchError, describe
from fsbench.executors.orders import Briefing, versions_of
from fsbench.files import cache_folder, data_folder
from fsbench.jobs.design import Design
from fsbench.jobs.evaluate import Evaluate
from fsbench.jobs.job import Job, Workspace
from fsbench.jobs.train import Train
from fsbench.records.record import Used
from fsbench.running.plan import BenchmarkPlan, planned_in
from fsbench.suite.model import Suite
from fsbench.suite.rows import Cell, Rows

OWN_OBJECTS = "Workers can use only code that they can import: put yours in a file, and list it under `plugins`."


def all_jobs(plans: Iterable[BenchmarkPlan]) -> list[Job]:
    """Every job that the plans might need, in an order that doesn't depend on the cache."""
    contenders = [contender for plan in plans for task in plan.tasks for contender in task.contenders]
    jobs: list[Job] = [job for each in contenders for job in (*each.val.values(), *each.test.values())]
    seen = set(jobs)
    for job in jobs:  # The list grows.
        for needed in job.inputs:
            if needed not in seen:
                seen.add(needed)
                jobs.append(needed)
    return jobs


@contextmanager
def briefed(suite: Suite, plans: Sequence[BenchmarkPlan]) -> Iterator[Briefing]:
    """The suite is passed on as it was read, so editing its file doesn't disturb a run."""
    rows = {(plan.rows.benchmark.name, row) for plan in plans for task in plan.tasks for row in task.cell.ids.values()}
    try:
        content = pickle.dumps((suite, [plan.rows.benchmark for plan in plans], rows))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise FsbenchError(f"the suite can't be sent to workers ({error}). {OWN_OBJECTS}") from error
    jobs = all_jobs(plans)
    used = [*(task.data.used for plan in plans for task in plan.tasks), *(each for job in jobs for each in _used(job))]
    packages = {each.package.partition(" ")[0] for each in used} - {"local"}
    with lease() as file:
        file.write_bytes(content)
        yield Briefing(
            suite_file=file,
            suite_digest=hashlib.sha256(content).hexdigest(),
            directory=Path.cwd(),
            cache=cache_folder().absolute(),
            data=data_folder().absolute(),
            versions=versions_of({"fsbench", "numpy", "torch", *packages}),
            threads=torch.get_num_threads(),
            fast_bf16=jobs[0].workspace.has_fast_bf16(),
        )


@contextmanager
def planned_again(briefing: Briefing, workspace: Workspace) -> Iterator[list[Job]]:
    """`all_jobs` of the run, as this process sees them."""
    content = briefing.suite_file.read_bytes()
    # Others may write to a shared cache, and a pickle can run code.
    if hashlib.sha256(content).hexdigest() != briefing.suite_digest:
        raise FsbenchError(f"{briefing.suite_file} has changed since the run began. Run again.")
    try:
        suite, benchmarks, rows = pickle.loads(content)
    except (ImportError, AttributeError) as error:
        raise FsbenchError(
            f"the suite holds an object that is unknown here ({describe(error)}). {OWN_OBJECTS}"
        ) from None

    def wanted(asked: Rows) -> list[Cell]:
        name = asked.benchmark.name
        return [
            Cell(cell.entry, cell.setting, {seed: row for seed, row in cell.ids.items() if (name, row) in rows})
            for cell in asked.cells
        ]

    with planned_in(workspace, suite, benchmarks, wanted, downloads=False) as plans:
        for plan in plans:
            if plan.awaits and any(name == plan.rows.benchmark.name for name, _ in rows):
                raise FsbenchError(f"{plan.awaits}. Share that folder with all workers, at the same path.")
        yield all_jobs(plans)


def _used(job: Job) -> Iterator[Used]:
    if isinstance(job, Train):
        yield from (job.method.used, job.data.dataset)
    if isinstance(job, Design):
        yield from (step.operator.used for step in job.steps)
        yield from (step.features.network.built.backbone.used for step in job.steps if step.features)
    if isinstance(job, Evaluate):
        yield from (job.subject.method.used, job.setting.used, *(metric.used for metric in job.metrics.values()))
        if job.subject.network:
            yield job.subject.network.built.backbone.used
