"""`fsbench episodes`."""

import os
import re
from pathlib import Path

import click

from fsbench.cli.options import show_progress
from fsbench.errors import located


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Export this benchmark. Can be repeated.")
@click.option("--all", "everything", is_flag=True, help="Export all benchmarks, not just the default ones.")
@click.option("--split", type=click.Choice(["test", "val", "train"]), default="test", show_default=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: episodes/ beside FILE]")
def episodes(file: Path, only: tuple[str, ...], everything: bool, split: str, out: Path | None) -> None:
    """Write the episodes of a suite FILE as CSV files, one for each table.

    Other code can then use the very same tasks, and the protocol `episode-file` reads them back.
    """
    from fsbench.suite.model import read_suite

    suite = read_suite(file)
    benchmarks = suite.select(only, everything)

    from fsbench.boards.text import spreadsheet
    from fsbench.cache.keys import Keys
    from fsbench.episodes.episodic import Episodic
    from fsbench.episodes.export import export_episodes
    from fsbench.planning.catalogue import Catalogue
    from fsbench.registry.local import local_files

    catalogue = Catalogue(Keys())
    show_progress()
    with local_files(suite.plugins):
        for benchmark in benchmarks:
            protocol = catalogue.component(benchmark.protocol)
            if not isinstance(protocol, Episodic):
                remark = f"the protocol '{benchmark.protocol.name}' has no episodes"
                if only or len(benchmarks) == 1:
                    raise benchmark.protocol.place.error(f"{remark}. Choose another benchmark.")
                click.echo(f"Skipped {benchmark.name}: {remark}.")
                continue
            pool = catalogue.data(benchmark.dataset).pool(split, "exporting", benchmark.dataset.place)
            folder = (out or file.parent / "episodes") / benchmark.name / ("" if split == "test" else split)
            for setting in protocol.settings():
                with located(f"{benchmark.protocol.place}, on the {split} classes"):
                    bound = setting.bound(pool)
                    bound.check(pool.layout)
                path = folder / (re.sub(r"[^\w.+]+", "-", bound.title()).strip("-") + ".csv")
                export_episodes(bound, pool, path, spreadsheet)
                click.echo(f"{os.path.relpath(path)}: {bound.count:,} episodes, seed {bound.seed}")
