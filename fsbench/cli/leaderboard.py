"""`fsbench leaderboard`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fsbench.suite.model import Suite


@click.command()
@click.argument("source", type=click.Path(path_type=Path), default="benchmarks.yaml")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The folder that the suite was run to.")
@click.option("--prune", is_flag=True, help="Delete the records that the suite file no longer names.")
def leaderboard(source: Path, out: Path | None, prune: bool) -> None:
    """Rebuild boards from their records. SOURCE is a suite file or an output folder."""
    from fsbench.boards.publish import publish, terminal_table
    from fsbench.records.shelf import Shelf
    from fsbench.running.rebuild import orphans, rebuild
    from fsbench.suite.model import read_suite

    if source.is_dir() and prune:
        raise click.UsageError("--prune needs the suite file, which says what to keep.")
    suite = None if source.is_dir() else read_suite(source, out)
    shelves = rebuild(suite) if suite else Shelf.all_in(source)
    if not shelves:
        raise click.ClickException(f"there are no records for {source} yet. Make some with `fsbench run`.")
    folders = {shelf.out for shelf in shelves}
    if suite is None:
        publish(source)
    elif prune:
        for path in orphans(suite, folders):
            path.unlink()
            click.echo(f"Deleted {os.path.relpath(path)}")
        for folder in folders:
            publish(folder)
    for shelf in shelves:
        click.echo(f"\n{os.path.relpath(shelf.out / shelf.benchmark)}.md\n{terminal_table(shelf)}")
    if suite:
        report_orphans(suite, folders, out)


def report_orphans(suite: Suite, folders: set[Path], out: Path | None) -> None:
    from fsbench.running.rebuild import orphans

    if found := orphans(suite, folders):
        command = ["fsbench", "leaderboard", str(suite.place.file), *(["--out", str(out)] if out else []), "--prune"]
        click.echo(
            f"\nThe suite no longer names {len(found)} of the records, such as {os.path.relpath(found[0])}. "
            f"They are kept until you run `{shlex.join(command)}`."
        )
