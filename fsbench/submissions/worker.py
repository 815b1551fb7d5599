"""The process that runs submitted code. `Trial` starts it in the submission's environment."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from fsbench.checks.running import check_choice
from fsbench.errors import FsbenchError, located
from fsbench.records.submission import Submission
from fsbench.registry.hooks import listening
from fsbench.registry.local import local_files
from fsbench.running.bars import ProgressBars
from fsbench.running.plan import planned
from fsbench.running.runner import execute
from fsbench.running.writers import Writer
from fsbench.submissions.admission import entered, terms_of
from fsbench.submissions.trial import FINDINGS, ORDER, RESULTS, Findings, Order
from fsbench.suite.backbones import choices_behind
from fsbench.suite.choice import Choice
from fsbench.suite.entries import Entry
from fsbench.suite.model import read_suite


def problems_of(order: Order, results: Path) -> list[str]:
    """Check the entry's plugins and, if they pass, run it into `results`."""
    suite = read_suite(order.suite)
    with local_files(suite.plugins):
        benchmark = replace(entered(suite, Submission(order.out, order.benchmark, order.name)), folder=results)
        if problems := list(_broken_contracts(benchmark.entries[0], order)):
            return problems
    pinned = terms_of(suite, order.benchmark)[1].fingerprint
    with (
        listening(Writer(with_boards=False), ProgressBars()),
        planned(suite, [benchmark], device=order.device) as plans,
    ):
        if (found := plans[0].tasks[0].layout.fingerprint) != pinned:
            raise FsbenchError(
                f"the test classes here have the fingerprint {found}, and the benchmark is pinned to {pinned}. "
                "Move this copy of the dataset away, so that the publisher's is downloaded."
            )
        return [str(failure) for failure in execute(plans)]


def _broken_contracts(entry: Entry, order: Order) -> Iterator[str]:
    for choice in {json.dumps([each.kind, each.written], sort_keys=True): each for each in _choices(entry)}.values():
        with located(choice.place):
            package = canonicalize_name(choice.provider.package.partition(" ")[0])
        if package not in ("fsbench", "local", *order.packages):
            raise choice.place.error(
                f"'{choice.name}' comes from {package}, which is not pinned. Give it as --package."
            )
        if choice.kind == "method" or package != "fsbench":
            # The checks have images of their own, which a checkpoint needn't fit.
            unloaded = {key: value for key, value in choice.parameters.items() if key not in ("weights", "weights_key")}
            checked = replace(choice, parameters=unloaded) if choice.kind == "backbone" else choice
            for outcome in check_choice(checked, order.device, download=True).failures:
                yield f"The {choice.kind} '{choice.name}' fails the check '{outcome.check}': {outcome.detail}"


def _choices(entry: Entry) -> Iterator[Choice]:
    for candidate in entry.candidates:
        yield candidate.method
        yield from choices_behind(candidate.backbone)


def main(scratch: Path) -> None:
    try:
        problems = problems_of(Order.read(scratch / ORDER), scratch / RESULTS)
    except FsbenchError as error:
        problems = [str(error)]
    Findings(problems=problems).write(scratch / FINDINGS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
