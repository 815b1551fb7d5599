"""`fsbench predictions`."""

from pathlib import Path
from typing import Any

import click

from fsbench.cli.options import csv_file, device, show_progress, write_csv


@click.command()
@click.argument("entry", metavar="LABEL")
@click.argument("file", type=click.Path(path_type=Path), default="benchmarks.yaml")
@click.option("--only", metavar="NAME", help="The benchmark, if several have this entry.")
@click.option("--setting", metavar="TITLE", help="Such as '5-way 1-shot'.  [default: all]")
@click.option("--seed", type=int, help="One of the entry's seeds.  [default: all]")
@click.option("--episodes", type=click.IntRange(min=1), metavar="N", help="Just the first N episodes.")
@click.option("--per-class", is_flag=True, help="A line for each class, with its accuracy, and not for each query.")
@csv_file
@device
def predictions(entry: str, file: Path, to: Path | None, **options: Any) -> None:
    """List as CSV what an entry of a suite FILE predicts for each query, or its accuracy on each class."""
    from fsbench.running.predictions import predictions as predicted

    show_progress()
    write_csv(predicted(file, entry, **options), to)
