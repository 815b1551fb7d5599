"""The `fsbench` command. Commands import what they need when they run, so that `--help` is instant."""

import io
import sys
from typing import Any

import click

from fsbench.cli import (
    cache,
    check,
    classify,
    compare,
    data,
    episodes,
    leaderboard,
    new,
    picture,
    plugins,
    predictions,
    run,
    submit,
    verify,
)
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


main.add_command(cache.cache)
main.add_command(check.check)
main.add_command(classify.classify)
main.add_command(compare.compare)
main.add_command(data.data)
main.add_command(episodes.episodes)
main.add_command(leaderboard.leaderboard)
main.add_command(new.init)
main.add_command(new.new)
main.add_command(picture.picture)
main.add_command(plugins.list_plugins)
main.add_command(plugins.show)
main.add_command(predictions.predictions)
main.add_command(run.run)
main.add_command(submit.submit)
main.add_command(verify.attest)
main.add_command(verify.verify)
