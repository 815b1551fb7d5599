"""`fsbench picture episode`."""

from pathlib import Path
from typing import Any

import click

from fsbench.cli.picture import entry_options, picture


@picture.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@click.option("--episode", "number", type=click.IntRange(min=0), default=0, show_default=True, help="Its number.")
@entry_options
def episode(labels: tuple[str, ...], number: int, to: Path, **options: Any) -> None:
    """A t-SNE of one episode under each entry, side by side."""
    from fsbench.pictures.episode import draw_episode
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, **options) as jobs:
        draw_episode(jobs, number, to)
    click.echo(f"Wrote {to}")
