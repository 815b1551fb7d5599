"""Handing out a plan's jobs, each once, and as soon as its inputs are in the cache."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from fsbench.cache.store import Slot
from fsbench.errors import FsbenchError
from fsbench.executors.briefing import all_jobs, briefed
from fsbench.executors.orders import Executor, Failed, Order, Submit, WorkerError
from fsbench.jobs.causes import RemoteError
from fsbench.jobs.job import Job, announce
from fsbench.planning.planner import Task
from fsbench.running.plan import BenchmarkPlan
from fsbench.running.results import tune
from fsbench.running.runner import Failure, execute
from fsbench.suite.model import Suite

Step = Callable[[], None]


def execute_on(executor: Executor | None, suite: Suite, plans: Sequence[BenchmarkPlan]) -> list[Failure]:
    """`execute`, with the jobs done by the executor's workers. This process still writes the records and boards."""
    tasks = [task for plan in plans for task in plan.tasks]
    if executor is None or not tasks:
        return execute(plans)
    inbox: SimpleQueue[Step] = SimpleQueue()
    with (
        briefed(suite, plans) as briefing,
        executor.working(
            briefing, lambda started: inbox.put(partial(announce, started.stage, started.title))
        ) as submit,
    ):
        dispatch = Dispatch(all_jobs(plans), submit, inbox)
        for task in tasks:
            dispatch.begin(task)
        return execute(plans, dispatch.wait_for)


class Dispatch:
    """Other threads only put steps in the `inbox`, so jobs and listeners are touched by one thread alone."""

    def __init__(self, jobs: Iterable[Job], submit: Submit, inbox: SimpleQueue[Step]) -> None:
        self._numbers = {job: number for number, job in enumerate(jobs)}
        self._submit, self._inbox = submit, inbox
        self._under_way: dict[Job, list[Step]] = {}
        self._finished: set[Task] = set()

    def begin(self, task: Task) -> None:
        def test() -> None:
            jobs: list[Job] = []
            with suppress(Exception):  # The runner meets the same error, and reports it.
                jobs += tune(task)[0].test.values()
            self._after(jobs, lambda: self._finished.add(task))

        self._after(task.trials, test)

    def wait_for(self, task: Task) -> None:
        while task not in self._finished or not self._inbox.empty():
            self._inbox.get()()

    def _after(self, jobs: Iterable[Job], then: Step) -> None:
        """Have `jobs` done, and call `then` once each is cached or has failed."""
        pending = {job for job in jobs if self._request(job)}

        def tick_off(job: Job) -> None:
            pending.remove(job)
            if not pending:
                then()

        for job in pending:
            self._under_way[job].append(partial(tick_off, job))
        if not pending:
            then()

    def _request(self, job: Job) -> bool:
        """Whether the job has to be waited for."""
        if job not in self._under_way and not (job.error or job.is_cached()):
            self._under_way[job] = []
            self._after(job.inputs, partial(self._hand_out, job))
        return job in self._under_way

    def _hand_out(self, job: Job) -> None:
        if errors := [needed.error for needed in job.inputs if needed.error]:
            job.fail(errors[0])
        if job.error or job.is_cached():
            self._settle(job)
        else:
            future = self._submit(Order(self._numbers[job], job.key, f"{job.stage} {job.title}"))
            future.add_done_callback(lambda _: self._inbox.put(partial(self._take_back, job, future)))

    def _take_back(self, job: Job, future: Future[Failed | None]) -> None:
        if failed := future.result():
            error = (FsbenchError if failed.is_a_verdict else RemoteError)(failed.cause)
            error.add_note(failed.trace)
            job.fail(error)
        elif not job.is_cached():
            Slot(job.stage, job.key).fill(_refuse)
        self._settle(job)

    def _settle(self, job: Job) -> None:
        for step in self._under_way.pop(job):
            step()


def _refuse(folder: Path) -> None:
    raise WorkerError(f"a worker's result is not in {folder.parent}. Share the cache with all workers, and run again.")
