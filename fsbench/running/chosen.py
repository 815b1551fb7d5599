"""The evaluations behind entries that a command names by their labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fsbench.errors import FsbenchError, check_known
from fsbench.jobs.evaluate import Evaluate
from fsbench.planning.planner import Task
from fsbench.running.plan import planned
from fsbench.running.results import tune
from fsbench.suite.model import Benchmark, Source, Suite, read_suite


@contextmanager
def chosen_tasks(
    suite: Source, labels: Sequence[str], only: str | None, setting: str | None, seed: int | None, device: str
) -> Iterator[list[Task]]:
    """The entries' tasks, in one setting or in all. `only` names the benchmark, if several have these entries."""
    read = read_suite(suite)
    with planned(read, [_benchmark(read, labels, only)], device=str(device), labels=labels) as (plan,):
        check_known(setting, "setting is called", plan.rows.listing.settings)
        for cell in (task.cell for task in plan.tasks):
            if seed not in (None, *cell.ids):
                seeds = ", ".join(map(str, cell.ids))
                raise FsbenchError(f"'{cell.entry.label}' has no seed {seed}. Choose from: {seeds}.")
        yield [task for task in plan.tasks if setting in (None, task.cell.setting.title())]


@contextmanager
def chosen_evaluations(
    suite: Source,
    labels: Sequence[str],
    only: str | None = None,
    setting: str | None = None,
    seed: int | None = None,
    device: str = "auto",
    ready: bool = True,
) -> Iterator[dict[str, Evaluate]]:
    """By label, one evaluation: that of the first setting and seed, unless others are named.

    If it is to be `ready`, its features are computed first.
    """
    with chosen_tasks(suite, labels, only, setting, seed, device) as tasks:
        jobs = {}
        for label in labels:
            by_seed = tune(next(task for task in tasks if task.cell.entry.label == label))[0].test
            jobs[label] = job = next(iter(by_seed.values())) if seed is None else by_seed[seed]
            for needed in job.inputs if ready else ():
                needed.result()
        yield jobs


def _benchmark(suite: Suite, labels: Sequence[str], only: str | None) -> Benchmark:
    known = {each: {entry.label for entry in each.entries} for each in suite.select([only] if only else [], True)}
    for label in labels:
        check_known(label, "entry is labelled", set().union(*known.values()))
    found, named = [each for each in known if known[each] >= set(labels)], " and ".join(f"'{each}'" for each in labels)
    if not found:
        raise FsbenchError(f"no benchmark has {named}. Put them in one.")
    if len(found) > 1:
        verb = "are" if len(labels) > 1 else "is"
        raise FsbenchError(f"{named} {verb} in {', '.join(each.name for each in found)}. Choose one with --only.")
    return found[0]
