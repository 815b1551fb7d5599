"""`fsbench predictions`."""

import sys
from pathlib import Path
from typing import Any

import click

from fsbench.cli.options import device, show_progress


@click.command()
@click.argument("entry", metavar="LABEL")
@click.argument("file", type=click.Path(path_type=Path), default="benchmarks.yaml")
@click.option("--only", metavar="NAME", help="The benchmark, if several have this entry.")
@click.option("--setting", metavar="TITLE", help="Such as '5-way 1-shot'.  [default: all]")
@click.option("--seed", type=int, help="One of the entry's seeds.  [default: all]")
@click.option("--episodes", type=click.IntRange(min=1), metavar="N", help="Just the first N episodes.")
@click.option("--per-class", is_flag=True, help="A line for each class, with its accuracy, and not for each query.")
@click.option("--to", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not standard output.")
@device
def predictions(entry: str, file: Path, to: Path | None, **options: Any) -> None:
    """List as CSV what an entry of a suite FILE predicts for each query, or its accuracy on each class."""
    from fsbench.boards.text import spreadsheet
    from fsbench.files import staged
    from fsbench.running.predictions import predictions as predicted

    show_progress()
    frame = predicted(file, entry, **options)
    for column in frame.select_dtypes("category"):
        frame[column] = frame[column].map(spreadsheet, na_action="ignore")
    if to is None:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        with staged(to) as draft:
            frame.to_csv(draft, index=False, lineterminator="\n", errors="backslashreplace")
        click.echo(f"Wrote {len(frame):,} lines to {to}")
