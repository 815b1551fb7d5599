"""What several commands share."""

from pathlib import Path

import click

device = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
plugin_files = click.option(
    "--plugins", "files", multiple=True, type=click.Path(path_type=Path), help="Look in this file too."
)


def show_progress() -> None:
    """Until the command ends."""
    from fsbench.registry.hooks import listening
    from fsbench.running.bars import ProgressBars

    click.get_current_context().with_resource(listening(ProgressBars()))
