"""A piece of work whose result is cached under a key."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import torch

from fsbench.cache.keys import Keys, combine
from fsbench.cache.store import Slot
from fsbench.contracts.component import Component
from fsbench.hardware import has_fast_bf16
from fsbench.records.record import Used
from fsbench.registry.hooks import manager

Kind = TypeVar("Kind", bound=Component)
FACTS = "facts.json"


def announce(stage: str, title: str) -> None:
    manager().hook.fsbench_job_started(stage=stage, title=title)


@dataclass(frozen=True)
class Workspace:
    """What all the jobs of a run share."""

    device: torch.device
    keys: Keys = field(default_factory=Keys)
    fast_bf16: bool | None = None
    """What `precision: auto` goes by, if not this device. A worker goes by the device that the run was planned on."""
    announce: Callable[[str, str], None] = announce

    def has_fast_bf16(self) -> bool:
        return has_fast_bf16(self.device) if self.fast_bf16 is None else self.fast_bf16


@dataclass(frozen=True, eq=False)
class Plugin(Generic[Kind]):
    """A component that is set up, with the digest of its code and parameters."""

    component: Kind
    used: Used
    digest: str

    def fresh(self) -> Kind:
        """A copy, so that nothing one job does to it reaches another, or the user's own object."""
        return copy.deepcopy(self.component)


class Job:
    """Subclasses say what decides their output, and compute it. Only the cache decides whether they run."""

    stage: ClassVar[str]

    def __init__(self, workspace: Workspace, title: str, *inputs: "Job | None") -> None:
        self.workspace, self.title = workspace, title
        self.inputs = [job for job in inputs if job]
        self._code = workspace.keys.of_module(type(self).__module__)
        self._outcome: Path | Exception | None = None
        self._facts: dict[str, Any] | None = None

    def ingredients(self) -> list[Any]:
        """All that decides the output, apart from the harness's code. It may need the results of trainings."""
        raise NotImplementedError

    def compute(self, folder: Path) -> dict[str, Any]:
        """Write the result's files into `folder`, and return its small facts."""
        raise NotImplementedError

    @cached_property
    def key(self) -> str:
        return combine(self._code, *self.ingredients())

    def has_key(self) -> bool:
        """Whether the key can be told without training anything."""
        return all(job.is_cached() if job.stage == "train" else job.has_key() for job in self.inputs)

    def is_cached(self) -> bool:
        if self._outcome is None and self.has_key() and (slot := Slot(self.stage, self.key)).is_filled():
            self._outcome = slot.folder
        return isinstance(self._outcome, Path)

    @property
    def error(self) -> Exception | None:
        return self._outcome if isinstance(self._outcome, Exception) else None

    def fail(self, error: Exception) -> None:
        """Take note that it failed in another process."""
        self._outcome = error

    def result(self) -> Path:
        """The result's folder. A job that failed fails again at once, for all that need it."""
        if self._outcome is None:
            try:
                self._outcome = Slot(self.stage, self.key).fill(self._run)
            except Exception as error:
                self._outcome = error
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def facts(self) -> dict[str, Any]:
        if self._facts is None:
            self._facts = json.loads((self.result() / FACTS).read_bytes())
        return self._facts

    def _run(self, folder: Path) -> None:
        for job in self.inputs:
            job.result()
        self.workspace.announce(self.stage, self.title)
        (folder / FACTS).write_text(json.dumps(self.compute(folder)))
