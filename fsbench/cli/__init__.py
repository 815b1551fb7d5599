"""The `fsbench` command. Commands import what they need when they run, so that `--help` is instant."""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from fsbench.errors import FsbenchError


class Commands(click.Group):
    """Turns the errors that users can act on into one message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (FsbenchError, OSError) as error:
            if ctx.params["debug"] or isinstance(error, BrokenPipeError):
                raise
            remedy = ". Check the path, its permissions and the free space." if isinstance(error, OSError) else ""
            raise click.ClickException(f"{error}{remedy}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="fsbench")
@click.option("--debug", is_flag=True, help="Show tracebacks.")
def main(debug: bool) -> None:
    """A fast, plugin-based benchmark for few-shot image learning."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has no minus sign or Greek.
        sys.stdout.reconfigure(errors="replace")


for module in pkgutil.iter_modules(__path__, f"{__name__}."):
    for command in vars(import_module(module.name)).values():
        if isinstance(command, click.Command):
            main.add_command(command)
