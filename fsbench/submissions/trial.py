"""Running a submission's entry from its pin, in another process. `submit` and `verify` both do it this way."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fsbench.errors import FsbenchError
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.records.stored import Stored
from fsbench.records.submission import Submission
from fsbench.submissions.environment import Environment
from fsbench.submissions.processes import Deadline, ending
from fsbench.suite.model import Suite

ORDER, FINDINGS, RESULTS = "order.json", "findings.json", "results"


class Order(Stored):
    """What the other process is to run."""

    suite: Path
    out: Path
    benchmark: str
    name: str
    device: str
    packages: list[str]
    """Those that the pin brings. Plugins of any other would be missing elsewhere."""


class Findings(Stored):
    """What it found. A process that ends without writing this has crashed."""

    problems: list[str]


class TrialError(FsbenchError):
    """The entry broke a contract, or failed."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class Trial:
    suite: Suite
    device: str = "cpu"
    timeout: float | None = None
    say: Callable[[str], None] = lambda _: None

    def records(self, submission: Submission, *, afresh: bool) -> dict[str, Record]:
        """The entry's records by id. `afresh`, nothing comes from the cache or stays in it."""
        assert self.suite.place.file is not None
        with tempfile.TemporaryDirectory(prefix="fsbench-") as name:
            scratch, deadline, pin = Path(name), Deadline(self.timeout), submission.manifest.package
            environment, packages = Environment(scratch / "environment", deadline), set[str]()
            if pin:
                self.say(f"Installing {pin}")
                packages = environment.install(pin)
            Order(
                suite=self.suite.place.file.absolute(),
                out=submission.out.absolute(),
                benchmark=submission.benchmark,
                name=submission.name,
                device=self.device,
                packages=sorted(packages),
            ).write(scratch / ORDER)

            self.say("Checking the contracts, and running the entry")
            variables = environment.variables | ({"FSBENCH_CACHE": str(scratch / "cache")} if afresh else {})
            command: list[str | Path] = [environment.python, "-I", "-m", "fsbench.submissions.worker", scratch]
            status = deadline.run("the entry", command, Path.cwd(), variables)
            if status or not (scratch / FINDINGS).exists():
                raise FsbenchError(f"the entry crashed, with {ending(status)}. Look for the cause with `fsbench run`.")
            if problems := Findings.read(scratch / FINDINGS).problems:
                raise TrialError(problems)
            shelf = Shelf(scratch / RESULTS, submission.benchmark)
            return {row_id: record for row_id in shelf.listing().row_ids() if (record := shelf.record(row_id))}
