"""`fsbench classify`."""

import sys
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("entry", metavar="LABEL")
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--suite", type=click.Path(path_type=Path), default="benchmarks.yaml", show_default=True)
@click.option("--only", metavar="NAME", help="The benchmark, if several have this entry.")
@click.option("--setting", metavar="TITLE", help="The setting whose tuned parameters to use.  [default: the first]")
@click.option("--seed", type=int, help="One of the entry's seeds.  [default: the first]")
@click.option("--to", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not standard output.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
def classify(entry: str, images: tuple[Path, ...], suite: Path, to: Path | None, **options: Any) -> None:
    """Classify new IMAGES, given as files or folders, with an entry of a suite. The answers are CSV.

    The entry learns from every image of its benchmark's test classes.
    """
    from fsbench.boards.text import spreadsheet
    from fsbench.files import staged
    from fsbench.registry.hooks import listening
    from fsbench.running.bars import ProgressBars
    from fsbench.running.classifying import classify as classified

    with listening(ProgressBars()):
        frame = classified(suite, entry, images, **options)
    for column in frame.select_dtypes("category"):
        frame[column] = frame[column].map(spreadsheet, na_action="ignore")
    if to is None:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        with staged(to) as draft:
            frame.to_csv(draft, index=False, lineterminator="\n", errors="backslashreplace")
        click.echo(f"Wrote {len(frame):,} lines to {to}")
