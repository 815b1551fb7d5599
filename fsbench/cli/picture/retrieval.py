"""`fsbench picture test-set` and `fsbench picture neighbours`."""

from pathlib import Path
from typing import Any

import click

from fsbench.cli.picture import entry_options, picture


@picture.command("test-set")
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@click.option("--classes", type=click.IntRange(min=2), default=20, show_default=True, help="How many, at random.")
@entry_options
def tested_classes(labels: tuple[str, ...], classes: int, to: Path, **options: Any) -> None:
    """A t-SNE of the test classes under each retrieval entry, side by side."""
    from fsbench.pictures.retrieval import draw_test_set
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, **options) as jobs:
        draw_test_set(jobs, classes, to)
    click.echo(f"Wrote {to}")


@picture.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@click.option("--queries", type=click.IntRange(1, 50), default=8, show_default=True, help="How many, at random.")
@click.option("--neighbours", "depth", type=click.IntRange(1, 20), default=5, show_default=True, help="Of each query.")
@entry_options
def neighbours(labels: tuple[str, ...], queries: int, depth: int, to: Path, **options: Any) -> None:
    """Queries beside the images that each retrieval entry finds for them."""
    from fsbench.pictures.retrieval import draw_neighbours
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, **options) as jobs:
        draw_neighbours(jobs, queries, depth, to)
    click.echo(f"Wrote {to}")
