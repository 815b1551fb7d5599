"""`fsbench picture`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fsbench.cli.options import device, show_progress, suite_file

if TYPE_CHECKING:
    from fsbench.jobs.evaluate import Evaluate
    from fsbench.pictures.design import Designed

FORMATS = (".png", ".svg", ".pdf")

trial_option = click.option("--trial", type=click.IntRange(min=0), default=0, show_default=True, help="Its number.")


@click.group()
def picture() -> None:
    """Draw what entries make of the data. What isn't in the cache is computed first."""
    show_progress()


def _checked_format(ctx: click.Context, parameter: click.Parameter, path: Path) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise click.BadParameter(f"the name must end in one of {', '.join(FORMATS)}.")
    return path


def entry_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """`to`, and the arguments of `chosen_evaluations`."""
    target = click.Path(dir_okay=False, path_type=Path)
    options = [
        click.argument("labels", metavar="LABEL...", nargs=-1, required=True),
        click.option("--to", type=target, required=True, callback=_checked_format, help="A .png, .svg or .pdf file."),
        suite_file,
        click.option("--only", metavar="NAME", help="The benchmark, if several have the entries."),
        click.option("--setting", metavar="TITLE", help="Such as '5-way 1-shot'.  [default: the first]"),
        click.option("--seed", type=int, help="One of the entries' seeds.  [default: the first]"),
        device,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def draw(drawing: Callable[..., None], *arguments: Any, to: Path, **options: Any) -> None:
    """Call `drawing(jobs, *arguments, to)` with the evaluations of the entries that the options choose."""
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(**options) as jobs:
        drawing(jobs, *arguments, to)
    click.echo(f"Wrote {to}")


@picture.command()
@click.option("--episode", "number", type=click.IntRange(min=0), default=0, show_default=True, help="Its number.")
@entry_options
def episode(number: int, **options: Any) -> None:
    """A t-SNE of one episode under each entry, side by side."""
    from fsbench.pictures.episode import draw_episode

    draw(draw_episode, number, **options)


@picture.command("test-set")
@click.option("--classes", type=click.IntRange(min=2), default=20, show_default=True, help="How many, at random.")
@entry_options
def tested_classes(classes: int, **options: Any) -> None:
    """A t-SNE of the test classes under each retrieval entry, side by side."""
    from fsbench.pictures.retrieval import draw_test_set

    draw(draw_test_set, classes, **options)


@picture.command()
@click.option("--queries", type=click.IntRange(1, 50), default=8, show_default=True, help="How many, at random.")
@click.option("--neighbours", "depth", type=click.IntRange(1, 20), default=5, show_default=True, help="Of each query.")
@entry_options
def neighbours(queries: int, depth: int, **options: Any) -> None:
    """Queries beside the images that each retrieval entry finds for them."""
    from fsbench.pictures.retrieval import draw_neighbours

    draw(draw_neighbours, queries, depth, **options)


@picture.command()
@trial_option
@entry_options
def distributions(trial: int, **options: Any) -> None:
    """Histograms of the activations, and of the old and new weights, in a trial of class addition."""
    from fsbench.pictures.weights import draw_distributions

    draw(draw_distributions, trial, **options)


@picture.command()
@trial_option
@entry_options
def weights(trial: int, **options: Any) -> None:
    """A PCA of the old and new classes' weight vectors, in a trial of class addition."""
    from fsbench.pictures.weights import draw_weights

    draw(draw_weights, trial, **options)


@picture.command()
@click.option("--class", "names", multiple=True, metavar="NAME", help="Show what became of this one. Can be repeated.")
@entry_options
def design(names: tuple[str, ...], **options: Any) -> None:
    """A contact sheet of each entry's chosen, split or grouped classes."""
    from fsbench.pictures.design import draw_designed_classes

    draw(lambda jobs, to: draw_designed_classes(_designs(jobs), names, to), ready=False, **options)


@picture.command()
@entry_options
def diversity(**options: Any) -> None:
    """A contact sheet of the least and most diverse classes in the pool of one entry's design."""
    if len(options["labels"]) > 1:
        raise click.UsageError("This picture is of one entry. Give one LABEL.")
    from fsbench.pictures.design import draw_diverse_classes

    draw(lambda jobs, to: draw_diverse_classes(_designs(jobs)[0], to), ready=False, **options)


@picture.command()
@entry_options
def closeness(**options: Any) -> None:
    """Diversity against closeness to the test classes, with the classes that each entry's design keeps."""
    from fsbench.pictures.design import draw_closeness

    draw(lambda jobs, to: draw_closeness(_designs(jobs), to), ready=False, **options)


def _designs(jobs: dict[str, Evaluate]) -> list[Designed]:
    from fsbench.pictures.design import Designed

    return [Designed.of(label, job) for label, job in jobs.items()]
