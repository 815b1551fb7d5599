"""`fsbench picture design`, `diversity` and `closeness`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fsbench.cli.picture import entry_options, picture

if TYPE_CHECKING:
    from fsbench.pictures.design import Designed


@picture.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@click.option("--class", "names", multiple=True, metavar="NAME", help="Show what became of this one. Can be repeated.")
@entry_options
def design(labels: tuple[str, ...], names: tuple[str, ...], to: Path, **options: Any) -> None:
    """A contact sheet of each entry's chosen, split or grouped classes."""
    from fsbench.pictures.design import draw_designed_classes

    with _designs(labels, to, options) as entries:
        draw_designed_classes(entries, names, to)


@picture.command()
@click.argument("label")
@entry_options
def diversity(label: str, to: Path, **options: Any) -> None:
    """A contact sheet of the least and most diverse classes in the pool of an entry's design."""
    from fsbench.pictures.design import draw_diverse_classes

    with _designs([label], to, options) as (entry,):
        draw_diverse_classes(entry, to)


@picture.command()
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@entry_options
def closeness(labels: tuple[str, ...], to: Path, **options: Any) -> None:
    """Diversity against closeness to the test classes, with the classes that each entry's design keeps."""
    from fsbench.pictures.design import draw_closeness

    with _designs(labels, to, options) as entries:
        draw_closeness(entries, to)


@contextmanager
def _designs(labels: Sequence[str], to: Path, options: dict[str, Any]) -> Iterator[list[Designed]]:
    from fsbench.pictures.design import Designed
    from fsbench.running.chosen import chosen_evaluations

    with chosen_evaluations(labels=labels, ready=False, **options) as jobs:
        yield [Designed.of(label, job) for label, job in jobs.items()]
    click.echo(f"Wrote {to}")
