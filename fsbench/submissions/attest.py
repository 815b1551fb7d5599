"""Taking in verdicts. This runs with the right to write, so it runs no submitted code and takes no path from them."""

from collections.abc import Iterator

from fsbench.boards.text import one_line
from fsbench.errors import FsbenchError
from fsbench.records.attestation import Attestation, Verdicts
from fsbench.records.submission import ATTESTATIONS, Submission
from fsbench.submissions.admission import admission_problems, open_benchmarks, passing_status
from fsbench.submissions.selection import everything, pending
from fsbench.suite.model import Suite


def attest(suite: Suite, verdicts: Verdicts) -> Iterator[str]:
    """Keep each verdict on a submission as it now is, drop those of withdrawn ones, and say what was done."""
    submissions, waiting = everything(suite), pending(suite)
    for verdict in verdicts.attestations:
        name = f"{verdict.benchmark}/{verdict.name}"
        if (submission := submissions.get(name)) is None or submission.digest != verdict.digest:
            yield f"{one_line(name)}: skipped, since it has changed or gone since it was verified"
        elif submission not in waiting:  # So that one submission's code can't overturn another's verdict.
            yield f"{name}: skipped, since it has an attestation"
        else:
            _check(suite, submission, verdict)
            verdict.write(submission.attestation_path)
            yield f"{name}: {verdict.status}"
    for name, benchmark in open_benchmarks(suite).items():
        for path in sorted((benchmark.folder / ATTESTATIONS / name).glob("*.json")):
            if f"{name}/{path.stem}" not in submissions:
                path.unlink()
                yield f"{name}/{path.stem}: withdrawn"


def _check(suite: Suite, submission: Submission, verdict: Attestation) -> None:
    """The verdict comes from where submitted code ran, so all that needs no such code is checked again."""
    passing = passing_status(suite, submission.benchmark)
    if verdict.status != "failed" and (verdict.status != passing or any(admission_problems(suite, submission))):
        raise FsbenchError(f"{submission.folder} can't be {verdict.status}, as its verdict says. Verify it again.")
