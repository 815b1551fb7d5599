"""`fsbench run`."""

from __future__ import annotations

import os
import shlex
import traceback
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fsbench.jobs.job import Job
    from fsbench.running.plan import BenchmarkPlan


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Run this benchmark. Can be repeated.")
@click.option("--all", "everything", is_flag=True, help="Run all benchmarks, not just the default ones.")
@click.option("--entry", "labels", multiple=True, metavar="LABEL", help="Run this entry. Can be repeated.")
@click.option("--missing", is_flag=True, help="Run just the rows that have no record.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write boards and records here.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps. Or several: A,B.")
@click.option("--workers", type=int, metavar="N", help="Run jobs in N processes on this machine, spread over its GPUs.")
@click.option("--scheduler", metavar="ADDRESS", help="Run jobs on this Dask cluster, such as tcp://HOST:8786.")
@click.option("--dry-run", is_flag=True, help="Check the suite and print the plan, but compute nothing.")
@click.pass_context
def run(
    context: click.Context,
    file: Path,
    only: tuple[str, ...],
    everything: bool,
    labels: tuple[str, ...],
    missing: bool,
    out: Path | None,
    device: str,
    workers: int | None,
    scheduler: str | None,
    dry_run: bool,
) -> None:
    """Run a suite FILE and write its boards."""
    from fsbench.suite.model import read_suite

    suite = read_suite(file, out)  # First, so that a typo is reported without waiting for torch.
    benchmarks = suite.select(only, everything)

    from fsbench.boards.publish import terminal_table
    from fsbench.cli.leaderboard import report_orphans
    from fsbench.executors.choosing import executor_for
    from fsbench.executors.dispatch import execute_on
    from fsbench.registry.hooks import listening
    from fsbench.running.bars import ProgressBars
    from fsbench.running.plan import planned
    from fsbench.running.rebuild import check_not_taken
    from fsbench.running.writers import Writer

    check_not_taken(suite, benchmarks)
    bars = ProgressBars()
    with (
        listening(Writer(), bars),
        executor_for(device, workers, scheduler) as (executor, own_device),
        planned(suite, benchmarks, device=own_device, labels=labels, missing=missing, dry=dry_run) as plans,
    ):
        if dry_run:
            print_plans(plans)
            return
        failures = execute_on(executor, suite, plans)
        for benchmark in (plan.rows.benchmark for plan in plans):
            click.echo(f"\n{benchmark.title}: {os.path.relpath(benchmark.folder / benchmark.name)}.md")
            click.echo(terminal_table(benchmark.shelf))

    if not bars.computed and not failures:
        click.echo("\nNothing needed computing.")
    report_orphans(suite, {benchmark.folder for benchmark in benchmarks}, out)
    if not only and (others := [name for name, each in suite.benchmarks.items() if each not in benchmarks]):
        click.echo(f"\nOther benchmarks in this file: {', '.join(others)}.")
        click.echo(f"Run one with `{shlex.join(['fsbench', 'run', str(file), '--only', others[0]])}`, or use --all.")
    for failure in failures:
        if context.find_root().params["debug"]:
            traceback.print_exception(failure.error)
        click.echo(f"Error: {failure}", err=True)
    context.exit(1 if failures else 0)


def print_plans(plans: list[BenchmarkPlan]) -> None:
    seen: set[Job] = set()
    for plan in plans:
        benchmark = plan.rows.benchmark
        click.echo(f"{benchmark.name} -> {os.path.relpath(benchmark.folder)}")
        if plan.awaits:
            click.echo(f"  to do   download, and all that follows ({plan.awaits})")
        states = {job: "cached" if is_cached else "to do " for job, is_cached in plan.jobs() if job not in seen}
        click.echo("".join(f"  {state}  {job.stage} {job.title}\n" for job, state in states.items()), nl=False)
        seen.update(states)
