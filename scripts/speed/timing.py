"""The one way in which these scripts measure a call or a command. Memory is read from /proc, so they need Linux."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

SECONDS_BETWEEN_LOOKS = 0.02
COLUMNS = ["Seconds", "CPU seconds", "MB"]

Timer = Callable[[int], float]
"""From a number of episodes to the seconds that they take."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak: a command's whole, mapped files included, or what a call adds."""
    result: Any
    """What a call returned, or what a command printed."""
    own_megabytes: float | None = None
    """A command's peak without mapped files, which the system can drop."""

    @property
    def cells(self) -> list[str]:
        return [f"{self.seconds:.3g}", f"{self.cpu_seconds:.3g}", f"{self.megabytes:,.0f}"]


def call(work: Callable[..., Any], *arguments: Any, **options: Any) -> Cost:
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, cpu, began = _megabytes("self", "VmRSS"), time.process_time(), time.perf_counter()
    result = work(*arguments, **options)
    return Cost(time.perf_counter() - began, time.process_time() - cpu, _megabytes("self", "VmHWM") - before, result)


def python(*arguments: object, cwd: Path | None = None) -> Cost:
    """A new interpreter, from its start to its exit."""
    command, peak, own = [sys.executable, *map(str, arguments)], 0.0, 0.0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        cpu, began = sum(os.times()[2:4]), time.perf_counter()
        with (
            subprocess.Popen(command, cwd=cwd, stdout=output, stderr=errors) as child,
            ThreadPoolExecutor(1) as waiter,
        ):
            ended = waiter.submit(lambda: (child.wait(), time.perf_counter()))
            while not ended.done():  # The child's own `ru_maxrss` would start from this process's size.
                peak, own = max(peak, _megabytes(child.pid, "VmHWM")), max(own, _megabytes(child.pid, "RssAnon"))
                time.sleep(SECONDS_BETWEEN_LOOKS)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}{errors.read()}")
        return Cost(ended.result()[1] - began, sum(os.times()[2:4]) - cpu, peak, output.read(), own)


def command(*arguments: object, cwd: Path | None = None) -> Cost:
    """`fsbench ARGUMENTS`."""
    return python("-m", "fsbench", *arguments, cwd=cwd)


def best(runs: int, measure: Callable[..., Cost], *arguments: Any, **options: Any) -> Cost:
    """The quickest of several: other work on the machine only ever adds time."""
    return min((measure(*arguments, **options) for _ in range(runs)), key=lambda cost: cost.seconds)


def rates(timers: Sequence[Timer], seconds: float, runs: int, most: int, first: int = 1) -> list[float]:
    """Each timer's best episodes a second. A run lasts `seconds`, or has `most` episodes.

    The timers take turns, so that a slow spell of the machine falls on all alike.
    """
    counts, times = [], []
    for timer in timers:
        count = first if timer is timers[0] else 1
        while (taken := timer(count)) < seconds and count < most:
            count = min(most, int(count * 1.3 * seconds / taken) + 1)
        counts.append(count)
        times.append(taken)
    for _ in range(runs - 1):
        times = [min(taken, timer(count)) for timer, count, taken in zip(timers, counts, times, strict=True)]
    return [count / taken for count, taken in zip(counts, times, strict=True)]


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder. Until it goes, fsbench has an empty cache in it, here and in new processes."""
    with tempfile.TemporaryDirectory() as folder:
        before, os.environ["FSBENCH_CACHE"] = os.environ.get("FSBENCH_CACHE", ""), f"{folder}/cache"
        try:
            yield Path(folder)
        finally:
            os.environ["FSBENCH_CACHE"] = before


def show(rows: Iterable[Sequence[object]], headers: Sequence[str]) -> None:
    alignment = ["left", *["right"] * (len(headers) - 1)]
    print(tabulate(rows, headers, "pipe", colalign=alignment, disable_numparse=True), end="\n\n", flush=True)


def _megabytes(process: int | str, field: str) -> float:
    try:
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    except OSError:  # It has just ended.
        return 0.0
    return int(found[1]) * 1024 / 1e6 if found else 0.0
