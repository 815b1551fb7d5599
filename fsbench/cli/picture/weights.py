"""`fsbench picture distributions` and `fsbench picture weights`."""

from pathlib import Path
from typing import Any

import click

from fsbench.cli.picture import entry_options, picture

labels_argument = click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
trial_option = click.option("--trial", type=click.IntRange(min=0), default=0, show_default=True, help="Its number.")


@picture.command()
@labels_argument
@trial_option
@entry_options
def distributions(labels: tuple[str, ...], trial: int, to: Path, **options: Any) -> None:
    """Histograms of the activations, and of the old and new weights, in a trial of class addition."""
    from fsbench.pictures.weights import draw_distributions
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, **options) as jobs:
        draw_distributions(jobs, trial, to)
    click.echo(f"Wrote {to}")


@picture.command()
@labels_argument
@trial_option
@entry_options
def weights(labels: tuple[str, ...], trial: int, to: Path, **options: Any) -> None:
    """A PCA of the old and new classes' weight vectors, in a trial of class addition."""
    from fsbench.pictures.weights import draw_weights
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, **options) as jobs:
        draw_weights(jobs, trial, to)
    click.echo(f"Wrote {to}")
