"""What checks find."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from fsbench.errors import FsbenchError, NotDownloadedError, describe

Subject = TypeVar("Subject")


class BrokenContractError(FsbenchError):
    """A check's finding."""


class NotApplicableError(Exception):
    """The plugin lacks what a check is about."""


@dataclass(frozen=True)
class Check(Generic[Subject]):
    name: str
    run: Callable[[Subject], None]
    is_basic: bool = False
    """Whether the checks after it mean nothing unless it passes."""


@dataclass(frozen=True)
class Outcome:
    """One check's result. "skipped" means that it doesn't apply, and "blocked" that it applies but couldn't run."""

    check: str
    status: Literal["passed", "failed", "skipped", "blocked"]
    detail: str = ""
    error: BaseException | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.status:<8}{self.check}" + (f": {self.detail}" if self.detail else "")


@dataclass(frozen=True)
class Report:
    """All the checks of one plugin."""

    kind: str
    name: str
    outcomes: tuple[Outcome, ...]

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    @property
    def passed(self) -> bool:
        """Whether every check that applies ran, and found nothing."""
        return all(outcome.status in ("passed", "skipped") for outcome in self.outcomes)

    def __str__(self) -> str:
        return "\n".join([f"{self.kind} '{self.name}'", *(f"  {outcome}" for outcome in self.outcomes)])


def run_checks(checks: Iterable[Check[Subject]], subject: Subject, module: str) -> tuple[Outcome, ...]:
    """Each check's outcome. `module` holds the plugin, so that an error can name its line."""
    outcomes, obstacle = [], None
    for check in checks:
        outcome = Outcome(check.name, "blocked", obstacle) if obstacle else _outcome(check, subject, module)
        if check.is_basic and not obstacle and outcome.status in ("failed", "blocked"):
            obstacle = f"needs '{check.name}'"
        outcomes.append(outcome)
    return tuple(outcomes)


def _outcome(check: Check[Subject], subject: Subject, module: str) -> Outcome:
    try:
        check.run(subject)
    except NotApplicableError as reason:
        return Outcome(check.name, "skipped", str(reason))
    except NotDownloadedError as error:
        return Outcome(check.name, "blocked", str(error))
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [f"{Path(f.f_code.co_filename).name}:{n}" for f, n in frames if f.f_globals.get("__name__") == module]
        return Outcome(check.name, "failed", describe(error) + (f" (at {lines[-1]})" if lines else ""), error)
    return Outcome(check.name, "passed")
