"""`fsbench leaderboard`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fsbench.suite.model import Suite

MOST_PROBLEMS_SHOWN = 20


@click.command()
@click.argument("source", type=click.Path(path_type=Path), default="benchmarks.yaml")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The folder that the suite was run to.")
@click.option("--prune", is_flag=True, help="Delete the records and boards that the suite file no longer names.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if the boards don't match the records.")
def leaderboard(source: Path, out: Path | None, prune: bool, check: bool) -> None:
    """Rebuild boards from their records. SOURCE is a suite file or an output folder."""
    from fsbench.boards.publish import mismatches, publish, terminal_table
    from fsbench.running import rebuild
    from fsbench.running.lookup import Results

    if prune and check:
        raise click.UsageError("--check writes nothing, so it can't go with --prune.")
    if prune and source.is_dir():
        raise click.UsageError("--prune needs the suite file, which says what to keep.")
    results = Results.at(source, out)
    suite, folders = results.suite, results.folders
    with rebuild.protocols_of(suite):
        if check:
            _fail_on(rebuild.suite_mismatches(suite, folders) if suite else mismatches(source), source, out)
            click.echo("The boards match their records.")
        else:
            if suite:
                rebuild.rebuild(suite)
            else:
                publish(source)
            for shelf in results.shelves:
                click.echo(f"\n{os.path.relpath(shelf.page)}\n{terminal_table(shelf)}")
        for path in rebuild.prune(suite, folders) if suite and prune else ():
            click.echo(f"Deleted {os.path.relpath(path)}")
    if suite:
        report_orphans(suite, folders, out)


def report_orphans(suite: Suite, folders: set[Path], out: Path | None) -> None:
    from fsbench.running.rebuild import orphans

    if found := orphans(suite, folders):
        click.echo(
            f"\nThe suite no longer names {len(found)} of the records, such as {os.path.relpath(found[0])}. "
            f"They are kept until you run `{_command(suite.place.file, out)} --prune`."
        )


def _fail_on(problems: list[str], source: Path, out: Path | None) -> None:
    if problems:
        more = [f"and {len(problems) - MOST_PROBLEMS_SHOWN} more"] * (len(problems) > MOST_PROBLEMS_SHOWN)
        lines = "".join(f"\n  {problem}" for problem in problems[:MOST_PROBLEMS_SHOWN] + more)
        raise click.ClickException(f"the boards are out of date:{lines}\nRebuild them with `{_command(source, out)}`.")


def _command(source: Path | None, out: Path | None) -> str:
    return shlex.join(["fsbench", "leaderboard", str(source), *(["--out", str(out)] if out else [])])
