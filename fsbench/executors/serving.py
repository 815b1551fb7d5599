"""What a worker does: plan the run's suite for itself, and then do the jobs that it is told to."""

import os
import traceback
from collections.abc import Callable, Iterable

import torch

from fsbench.errors import describe
from fsbench.executors.briefing import planned_again
from fsbench.executors.orders import Briefing, Failed, Order, Started, WorkerError
from fsbench.hardware import choose_device
from fsbench.jobs.causes import cause_of, is_a_verdict
from fsbench.jobs.job import Job, Workspace


def serve(briefing: Briefing, device: str, orders: Iterable[Order], reply: Callable[[object], None]) -> None:
    """Each order gets any number of `Started`, and then `None`, a `Failed` or a `WorkerError`."""
    try:
        workspace = Workspace(
            _take(device, briefing.threads),
            fast_bf16=briefing.fast_bf16,
            announce=lambda stage, title: reply(Started(stage, title)),
        )
        with planned_again(briefing, workspace) as jobs:
            for order in orders:
                reply(_outcome(_job_for(order, jobs)))
    except WorkerError as error:
        reply(error)
    except Exception as error:
        reply(WorkerError(f"it can't plan this run: {describe(error)}"))


def _take(name: str, threads: int) -> torch.device:
    # The order of a sum depends on the number of threads, so with the run's number the results are the run's.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else threads
    torch.set_num_threads(min(threads, cores))
    device = choose_device(name)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    return device


def _job_for(order: Order, jobs: list[Job]) -> Job:
    job = jobs[order.number] if order.number < len(jobs) else None
    if job is None or not job.has_key() or job.key != order.key:
        raise WorkerError(
            f"its code, libraries or data for '{order.title}' differ from this run's, so it would give other results. "
            "Give all workers the same files and versions, and edit none during a run."
        )
    return job


def _outcome(job: Job) -> Failed | None:
    try:
        job.result()
    except (Exception, SystemExit) as error:
        return Failed(cause_of(error), is_a_verdict(error), traceback.format_exc())
    return None
