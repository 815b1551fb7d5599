"""Workers on this machine. They talk over pipes, and need neither Dask nor a port."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from queue import LifoQueue

from fsbench.errors import located
from fsbench.executors.orders import Briefing, Failed, Order, Report, Submit
from fsbench.executors.process import Worker


@dataclass(frozen=True)
class LocalWorkers:
    devices: list[str]
    """One for each worker."""
    import_path: list[str] = field(default_factory=sys.path.copy)
    """As it is before a suite's own folders join it."""

    @contextmanager
    def working(self, briefing: Briefing, report: Report) -> Iterator[Submit]:
        workers = [Worker(briefing, device, self.import_path) for device in self.devices]
        idle: LifoQueue[Worker] = LifoQueue()  # The last one used has started already.
        for worker in reversed(workers):
            idle.put(worker)

        def carry_out(order: Order) -> Failed | None:
            worker = idle.get()
            try:
                with located("a worker"):
                    return worker.carry_out(order, report)
            finally:
                idle.put(worker)

        threads = ThreadPoolExecutor(len(workers))
        try:
            yield lambda order: threads.submit(carry_out, order)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.stop()
            threads.shutdown()
