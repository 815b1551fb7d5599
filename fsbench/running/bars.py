"""The built-in listener that shows progress."""

import sys
from typing import Any

from tqdm import tqdm

from fsbench.registry.hooks import hookimpl


class ProgressBars:
    """A line for each job that is computed and, at a terminal or in a notebook, a bar while it takes long."""

    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.computed = 0
        self._bars: dict[str, tqdm[Any]] = {}

    @hookimpl
    def fsbench_job_started(self, stage: str, title: str) -> None:
        self._close()
        self.computed += 1
        print(stage, title, file=sys.stderr)

    @hookimpl
    def fsbench_progress(self, task: str, done: int, total: int) -> None:
        if not self.is_live:
            return
        if task not in self._bars:
            self._bars[task] = tqdm(desc=task, total=total or None, leave=False, delay=0.3, unit="")
        self._bars[task].update(done - self._bars[task].n)
        if done == total:
            self._bars.pop(task).close()

    @hookimpl
    def fsbench_entry_failed(self) -> None:
        self._close()

    def _close(self) -> None:
        while self._bars:
            self._bars.popitem()[1].close()
