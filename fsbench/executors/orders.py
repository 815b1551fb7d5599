"""What a run and its workers tell each other."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Protocol

from fsbench.errors import FsbenchError


class WorkerError(FsbenchError):
    """Workers can't do this run's jobs at all, or not as the run itself would. It ends the run."""


@dataclass(frozen=True)
class Briefing:
    """What a worker needs to plan the same jobs. The suite may be large, so it travels as a file in the cache."""

    suite_file: Path
    suite_digest: str
    directory: Path
    cache: Path
    data: Path
    versions: dict[str, str]
    threads: int
    fast_bf16: bool

    def check(self) -> None:
        """Refuse a machine with other software, or without the run's files."""
        for name, found in versions_of(self.versions.keys() - {"Python"}).items():
            if found != (wanted := self.versions[name]):
                raise WorkerError(
                    f"its version of {name} is {found}, and this run's is {wanted}. "
                    "Install the same versions everywhere, and start the workers again."
                )
        for shared, path in ((self.cache, self.suite_file), (self.directory, self.directory)):
            if not path.exists():
                raise WorkerError(f"it doesn't see this run's {shared}. Share that with all workers, at the same path.")


@dataclass(frozen=True)
class Order:
    """A job, by its place in the plan. The key is what the worker must arrive at too."""

    number: int
    key: str
    title: str


@dataclass(frozen=True)
class Started:
    stage: str
    title: str


@dataclass(frozen=True)
class Failed:
    """The job failed, and others can go on."""

    cause: str
    is_a_verdict: bool = False
    trace: str = ""


Report = Callable[[Started], None]
Submit = Callable[[Order], Future[Failed | None]]


class Executor(Protocol):
    """A place to run jobs."""

    def working(self, briefing: Briefing, report: Report) -> AbstractContextManager[Submit]:
        """Take orders for the length of a block, and then stop what is unfinished. Any thread may call `report`."""


def versions_of(distributions: Iterable[str]) -> dict[str, str]:
    versions = {"Python": "{}.{}".format(*sys.version_info)}
    for name in sorted(distributions):
        versions[name] = next((found.version for found in metadata.distributions(name=name)), "none")
    return versions
