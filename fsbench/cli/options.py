"""What several commands share."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

device = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
plugin_files = click.option(
    "--plugins", "files", multiple=True, type=click.Path(path_type=Path), help="Look in this file too."
)
csv_file = click.option(
    "--to", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not standard output."
)
suite_file = click.option("--suite", type=click.Path(path_type=Path), default="benchmarks.yaml", show_default=True)


def write_csv(frame: pd.DataFrame, to: Path | None) -> None:
    """The user's own names, in the categorical columns, stay text in a spreadsheet."""
    from fsbench.boards.text import spreadsheet
    from fsbench.files import staged

    for column in frame.select_dtypes("category"):
        frame[column] = frame[column].map(spreadsheet, na_action="ignore")
    if to is None:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        with staged(to) as draft:
            frame.to_csv(draft, index=False, lineterminator="\n", errors="backslashreplace")
        click.echo(f"Wrote {len(frame):,} lines to {to}")


def show_progress() -> None:
    """Until the command ends."""
    from fsbench.registry.hooks import listening
    from fsbench.running.bars import ProgressBars

    click.get_current_context().with_resource(listening(ProgressBars()))
