"""`fsbench data`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fsbench.cli.options import plugin_files, show_progress
from fsbench.errors import FsbenchError, NotDownloadedError, PluginError, located

if TYPE_CHECKING:
    from fsbench.contracts.dataset import Dataset
    from fsbench.registry.index import Provider

DOWNLOADABLE = "can be downloaded"


@click.group(invoke_without_command=True)
@click.pass_context
def data(context: click.Context) -> None:
    """Show which datasets are present. Download or inspect one."""
    if context.invoked_subcommand is None:
        from fsbench.files import data_folder

        states = _states()
        click.echo(f"FSBENCH_DATA is {data_folder()}\n")
        for name, state in states.items():
            click.echo(f"{name:<{max(map(len, states))}}  {state}")
        click.echo("\n`fsbench data download NAME` gets one or says how. `fsbench data inspect NAME` checks it.")


@data.command()
@click.argument("names", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Download all that can be.")
def download(names: tuple[str, ...], everything: bool) -> None:
    """Download datasets that aren't present, and check that they are whole."""
    if not names and not everything:
        raise click.UsageError("Name a dataset, or use --all.")
    missing = [name for name, state in _states().items() if state == DOWNLOADABLE] if everything else []
    datasets, failures = {name: _create(name, ()) for name in (*names, *missing)}, []
    show_progress()
    for name, dataset in datasets.items():
        try:
            count = sum(len(split.labels) for split in dataset.load().values())
            click.echo(f"{name}: {count:,} images, {_presence(dataset)}")
        except FsbenchError as error:
            failures.append(f"{name}: {error}")
    if failures:
        raise FsbenchError("\n".join(failures))


@data.command()
@click.argument("name")
@click.argument("settings", nargs=-1, metavar="[PATH] [PARAMETER=VALUE]...")
@click.option("--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Save a contact sheet as this image.")
@click.option("--similar", is_flag=True, help="Decode every image, to find damaged ones and copies saved another way.")
@click.option("--full", is_flag=True, help="List every class and every duplicate.")
@plugin_files
def inspect(
    name: str, settings: tuple[str, ...], sheet: Path | None, similar: bool, full: bool, files: tuple[Path, ...]
) -> None:
    """Show a dataset's class sizes and duplicates. NAME and the settings are as in a suite file."""
    from dataclasses import replace

    from fsbench.data.contact_sheet import contact_sheet
    from fsbench.data.download import allowing_downloads
    from fsbench.data.duplicates import find_duplicates
    from fsbench.data.pool import open_pools
    from fsbench.data.summary import describe_duplicates, describe_sizes
    from fsbench.registry.local import local_files

    if sheet and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise click.BadParameter("name a .png or .jpg file.", param_hint="--sheet")
    show_progress()
    with local_files(files), allowing_downloads(False):
        dataset = _create(name, settings)
        with located(name):
            try:
                splits = dataset.load()
            except NotDownloadedError as error:
                raise FsbenchError(f"{error}. Run `fsbench data download {name}`.") from error
            pools = open_pools({key: replace(split, rotations=False) for key, split in splits.items()})
            if (sheet or similar) and any(pool.holds_features for pool in pools.values()):
                raise FsbenchError("it holds features, not images. Leave out --sheet and --similar.")
            click.echo("\n".join(describe_sizes(pools, full)))
            if any(split.rotations for split in splits.values()):
                click.echo("\nIn a run, rotations make four classes of each, and other fingerprints.")
            groups = find_duplicates(pools, similar, os.cpu_count() or 1)
            click.echo("\n" + "\n".join(describe_duplicates(groups, full)))
            if sheet:
                contact_sheet(pools, dataset.preprocessing).save(sheet)
                click.echo(f"\nContact sheet: {sheet}")


def _create(name: str, settings: tuple[str, ...]) -> Dataset:
    from fsbench.suite.assignments import read_assignments
    from fsbench.suite.choice import Choice
    from fsbench.suite.place import Place

    if os.sep in name:
        raise FsbenchError(f"'{name}' is a path. Put the name of its reader first: `fsbench data` lists them.")
    return Choice("dataset", name, Place() / name, read_assignments(settings, unnamed="path")).create()


def _states() -> dict[str, str]:
    from fsbench.data.download import allowing_downloads
    from fsbench.registry.index import providers

    with allowing_downloads(False):
        return {provider.name: _state(provider) for provider in providers("dataset")}


def _state(provider: Provider) -> str:
    try:
        component: Any = provider.load()
        required = [name for name, field in component.__pydantic_fields__.items() if field.is_required()]
        return f"reads your own data, given `{required[0]}`" if required else _presence(component())
    except PluginError as error:
        return str(error)
    except NotDownloadedError:
        return DOWNLOADABLE
    except FsbenchError:
        return "absent: you have to get it yourself"


def _presence(dataset: Dataset) -> str:
    if folder := dataset.locate():
        return f"present in {folder}"
    dataset.load()  # The only way to tell whether it would download.
    return "present"
