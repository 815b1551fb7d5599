"""`fsbench picture`. Each module here adds a kind of picture."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

FORMATS = (".png", ".svg", ".pdf")


@click.group()
def picture() -> None:
    """Draw what entries make of the data. What isn't in the cache is computed first."""
    from fsbench.registry.hooks import listening
    from fsbench.running.bars import ProgressBars

    click.get_current_context().with_resource(listening(ProgressBars()))


def _checked_format(ctx: click.Context, parameter: click.Parameter, path: Path) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise click.BadParameter(f"the name must end in one of {', '.join(FORMATS)}.")
    return path


def entry_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """`to`, and the arguments of `chosen_evaluations` that follow the labels."""
    target = click.Path(dir_okay=False, path_type=Path)
    options = [
        click.option("--to", type=target, required=True, callback=_checked_format, help="A .png, .svg or .pdf file."),
        click.option("--suite", type=click.Path(path_type=Path), default="benchmarks.yaml", show_default=True),
        click.option("--only", metavar="NAME", help="The benchmark, if several have the entries."),
        click.option("--setting", metavar="TITLE", help="Such as '5-way 1-shot'.  [default: the first]"),
        click.option("--seed", type=int, help="One of the entries' seeds.  [default: the first]"),
        click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


for module in pkgutil.iter_modules(__path__, f"{__name__}."):
    import_module(module.name)
