"""A worker process, from the outside.

Jobs seed global generators and load the suite's own files, so each worker is a process that serves a single run.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from fsbench.executors.orders import Briefing, Failed, Order, Report, Started, WorkerError

ATTEMPTS = 3


class Worker:
    """It starts with its first job, and again if it dies. It ends when this process does, however that comes about."""

    def __init__(self, briefing: Briefing, device: str, import_path: list[str]) -> None:
        self._briefing, self._device = briefing, device
        self._environment = {
            "OMP_WAIT_POLICY": "PASSIVE",  # Threads that spin while they wait would starve the other workers.
            **os.environ,
            "FSBENCH_CACHE": str(briefing.cache),
            "FSBENCH_DATA": str(briefing.data),
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, import_path)),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False
        self._lock = threading.RLock()

    def carry_out(self, order: Order, report: Report) -> Failed | None:
        for _ in range(ATTEMPTS):
            process = self._running()
            assert process.stdout
            try:
                _send(process, order)
                while isinstance(reply := pickle.load(process.stdout), Started):
                    report(reply)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self._end()
                continue
            if isinstance(reply, WorkerError):
                raise reply
            return reply
        status = process.returncode
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failed(died(order, ATTEMPTS, str(ending)))

    def stop(self) -> None:
        """End it for good, even in the middle of a job."""
        with self._lock:
            self._is_stopped = True
            self._end()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_stopped:
                raise WorkerError("the run has ended.")
            if self._process is None or self._process.poll() is not None:
                self._end()
                self._briefing.check()
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "fsbench.executors"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._briefing.directory,
                    env=self._environment,
                )
                with suppress(OSError):  # Sending the order will find out that it died.
                    _send(self._process, (self._briefing, self._device))
            return self._process

    def _end(self) -> None:
        with self._lock:
            if self._process:
                with suppress(OSError), self._process as process:
                    process.kill()
                self._process.wait()
            self._process = None


def died(order: Order, times: int, ending: str) -> str:
    return (
        f"{times} workers died on '{order.title}' ({ending}). If they ran out of memory, use fewer or give them more."
    )


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(message))
    process.stdin.flush()
