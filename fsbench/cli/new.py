"""`fsbench new` and `fsbench init`."""

import shlex
from pathlib import Path

import click


@click.command()
@click.argument("kind", type=click.Choice(["method", "backbone", "dataset"]))
@click.argument("name")
@click.option("--to", "folder", type=click.Path(path_type=Path), help="The folder to make.  [default: fsbench-NAME]")
def new(kind: str, name: str, folder: Path | None) -> None:
    """Write a working plugin package, with its entry point and contract test."""
    from fsbench.submissions.scaffold import names_for, new_package

    names = names_for(kind, name)
    folder = folder or Path(names["package"])
    new_package(kind, name, folder)
    click.echo(f"Wrote {folder}. The {kind} is in {folder / 'src' / names['module'] / '__init__.py'}. To try it:\n")
    click.echo(
        f"  cd {shlex.quote(str(folder))}\n  pip install -e .\n  fsbench check {name}\n  fsbench run benchmarks.yaml"
    )


@click.command()
@click.argument("place", type=click.Path(path_type=Path), default=".")
def init(place: Path) -> None:
    """Write a starter benchmarks.yaml that runs offline. PLACE is a folder, or a .yaml file."""
    from fsbench.submissions.scaffold import new_suite

    file = place if place.suffix in (".yaml", ".yml") else place / "benchmarks.yaml"
    new_suite(file)
    click.echo(f"Wrote {file}. Run it with `{shlex.join(['fsbench', 'run', str(file)])}`.")
