"""`fsbench classify`."""

from pathlib import Path
from typing import Any

import click

from fsbench.cli.options import csv_file, device, show_progress, suite_file, write_csv


@click.command()
@click.argument("entry", metavar="LABEL")
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path))
@suite_file
@click.option("--only", metavar="NAME", help="The benchmark, if several have this entry.")
@click.option("--setting", metavar="TITLE", help="The setting whose tuned parameters to use.  [default: the first]")
@click.option("--seed", type=int, help="One of the entry's seeds.  [default: the first]")
@csv_file
@device
def classify(entry: str, images: tuple[Path, ...], suite: Path, to: Path | None, **options: Any) -> None:
    """Classify new IMAGES, given as files or folders, with an entry of a suite. The answers are CSV.

    The entry learns from every image of its benchmark's test classes.
    """
    from fsbench.running.classifying import classify as classified

    show_progress()
    write_csv(classified(suite, entry, images, **options), to)
