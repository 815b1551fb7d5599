"""Judging one submission."""

from fsbench.boards.text import one_line
from fsbench.contracts.retrieval_metrics import ClusteringMetric
from fsbench.errors import FsbenchError
from fsbench.records.attestation import LONGEST_PROBLEM, MOST_PROBLEMS, Attestation, Status
from fsbench.records.submission import Submission
from fsbench.submissions.admission import admission_problems, terms_of
from fsbench.submissions.agreement import Comparison
from fsbench.submissions.trial import Trial, TrialError
from fsbench.suite.rows import rows_of


def verify(trial: Trial, submission: Submission) -> Attestation:
    """What is wrong with the submission is in the verdict. Its code is run only if its files are in order."""
    digest, comparison, versions = "", Comparison(), {}
    status: Status = "self-reported"
    try:
        digest, (benchmark, terms) = submission.digest, terms_of(trial.suite, submission.benchmark)
        comparison.problems += admission_problems(trial.suite, submission)
        if terms.verify and not comparison.problems:
            measured = trial.records(submission, afresh=True)
            if measured.keys() != submission.records.keys():
                raise FsbenchError("running the entry again gave other rows. Write the submission again.")
            metrics = rows_of(benchmark).metrics
            refitted = [name for name, choice in metrics.items() if isinstance(choice.given, ClusteringMetric)]
            status, comparison = "verified", Comparison.of(submission.records, measured, terms.tolerance, refitted)
            provenance = next(iter(measured.values())).provenance
            versions = {key: provenance[key] for key in ("fsbench", "torch", "device")}
    except FsbenchError as error:
        comparison.problems += error.problems if isinstance(error, TrialError) else [str(error)]
    return Attestation(
        benchmark=submission.benchmark,
        name=submission.name[:200],
        digest=digest,
        status="failed" if comparison.problems else status,
        problems=[_portable(problem, submission) for problem in comparison.problems[:MOST_PROBLEMS]],
        agreements=comparison.agreements,
        versions=versions,
    )


def _portable(problem: str, submission: Submission) -> str:
    """It may be committed, and may quote the submitter."""
    return one_line(problem.replace(str(submission.out), submission.out.name))[:LONGEST_PROBLEM]
