"""Workers on an existing Dask cluster. Each of its threads hands the jobs to a worker process of its own."""

import logging
import sys
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from distributed import Client, KilledWorker, get_worker

from fsbench.errors import describe, located
from fsbench.executors.orders import Briefing, Failed, Order, Report, Started, Submit, WorkerError
from fsbench.executors.process import Worker, died

CONNECT_SECONDS = 5

# On a Dask worker: the processes that it has started, by run and thread.
_workers: dict[str, dict[int, Worker]] = {}


@contextmanager
def connected(address: str, device: str) -> Iterator["Cluster"]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Which one depends on what answers, if anything does.
        raise WorkerError(
            f"can't reach a Dask scheduler at {address} ({error.__cause__ or error}). "
            "Check that it is running, and give its address as in tcp://HOST:8786."
        ) from error
    # Dask would log a traceback for a lost scheduler, which we report ourselves.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield Cluster(client, address, device)
    finally:
        client.close()
        log.disabled = was_disabled


@dataclass(frozen=True)
class Cluster:
    client: Any
    address: str
    device: str

    @contextmanager
    def working(self, briefing: Briefing, report: Report) -> Iterator[Submit]:
        run, tasks = briefing.suite_file.name, dict[str, Any]()
        checks = self.client.run(briefing.check, on_error="return")
        for worker, error in checks.items():
            if error and not isinstance(error, OSError):  # A worker that has just died is Dask's to replace.
                raise self._explained(error, f"the worker {worker}")
        self.client.subscribe_topic(run, lambda event: report(Started(*event[1])))

        def submit(order: Order) -> Future[Failed | None]:
            if not checks:
                _say_waiting(self.address, run)
            key, outcome = f"{order.title.split()[0]}-{uuid.uuid4().hex}", Future[Failed | None]()
            tasks[key] = self.client.submit(_carry_out, Errand(run, briefing, self.device, order), key=key, pure=False)
            # Dask would run a task again that we still hold, if the worker with its result died.
            tasks[key].add_done_callback(lambda _: self._pass_on(tasks.pop(key), order, outcome))
            return outcome

        try:
            yield submit
        finally:
            if self.client.status == "running":
                with suppress(Exception):  # Workers that don't hear of it end by themselves.
                    self.client.cancel(list(tasks.values()))
                    self.client.run(_stop, run, on_error="ignore")

    def _pass_on(self, task: Any, order: Order, outcome: Future[Failed | None]) -> None:
        try:
            outcome.set_result(task.result())
        except KilledWorker as error:
            outcome.set_result(Failed(died(order, error.allowed_failures + 1, "see their logs")))
        except BaseException as error:
            outcome.set_exception(self._explained(error, ""))
        task.release()

    def _explained(self, error: BaseException, worker: str) -> WorkerError:
        if isinstance(error, WorkerError):
            return WorkerError(f"{worker}: {error}") if worker else error
        if isinstance(error, CancelledError) or self.client.status != "running":
            return WorkerError(f"the scheduler at {self.address} is gone. Run again: what was finished is kept.")
        return WorkerError(
            f"{worker or f'the cluster at {self.address}'} can't run fsbench ({describe(error)}). "
            "Start the scheduler and the workers from this run's environment."
        )


@cache
def _say_waiting(address: str, run: str) -> None:
    """Once for each run."""
    logging.getLogger("fsbench").warning("Waiting for workers to join %s.", address)


class Errand:
    """A task's arguments. Dask would take a dataclass apart, in search of other tasks."""

    def __init__(self, run: str, briefing: Briefing, device: str, order: Order) -> None:
        self.run, self.briefing, self.device, self.order = run, briefing, device, order


def _carry_out(errand: Errand) -> Failed | None:
    host, own, thread = get_worker(), _workers.setdefault(errand.run, {}), threading.get_ident()
    if thread not in own:
        own[thread] = Worker(errand.briefing, errand.device, sys.path)
    with located(f"the worker {host.address}"):
        return own[thread].carry_out(errand.order, lambda job: host.log_event(errand.run, (job.stage, job.title)))


def _stop(run: str) -> None:
    for worker in list(_workers.pop(run, {}).values()):
        worker.stop()
