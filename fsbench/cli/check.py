"""`fsbench check`."""

import traceback
from collections import Counter
from pathlib import Path

import click

from fsbench.cli.options import plugin_files
from fsbench.errors import FsbenchError

# Those of `fsbench.checks`, which would import torch.
KINDS = ("method", "backbone", "dataset", "operator")
COLOURS = {"passed": "green", "failed": "red", "blocked": "yellow", "skipped": None}


@click.command()
@click.argument("name")
@click.argument("assignments", nargs=-1, metavar="[PARAMETER=VALUE]...")
@plugin_files
@click.option("--kind", type=click.Choice(KINDS), help="If two kinds share the name.")
@click.option("--device", default="cpu", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
@click.option("--download", is_flag=True, help="Fetch data or weights that aren't here yet.")
@click.pass_context
def check(
    context: click.Context,
    name: str,
    assignments: tuple[str, ...],
    files: tuple[Path, ...],
    kind: str | None,
    device: str,
    download: bool,
) -> None:
    """Check a method, backbone, dataset or operator against its contract.

    NAME is a plugin's name, or a Python file to check all the plugins in it.
    """
    from fsbench import checks
    from fsbench.registry.local import local_files
    from fsbench.suite.assignments import read_assignments

    parameters, is_file, passed = read_assignments(assignments), name.endswith(".py"), True
    with local_files(files):
        known = _offered(kind)
        with local_files([Path(name)] * is_file):
            plugins = list(_offered(kind) - known) if is_file else [(kind, name)]
            if not plugins:
                raise FsbenchError(
                    f"{name} defines no {kind or 'method, backbone, dataset or operator'}. "
                    "Subclass one, or put `@fsbench.method` on a function."
                )
            for each_kind, each in plugins:
                report = checks.check(parameters | {"name": each}, each_kind, device=device, download=download)
                passed &= report.passed
                click.secho(f"{report.kind} '{report.name}'", bold=True)
                for outcome in report.outcomes:
                    click.secho(f"  {outcome}", fg=COLOURS[outcome.status], dim=outcome.status == "skipped")
                    if outcome.error and context.find_root().params["debug"]:
                        traceback.print_exception(outcome.error)
                if not report.passed and not report.failures and not download:
                    click.echo("Nothing is fetched without --download.")
    context.exit(0 if passed else 1)


def _offered(kind: str | None) -> Counter[tuple[str | None, str]]:
    from fsbench.registry.index import providers

    kinds = [kind] if kind else KINDS
    return Counter((each, provider.name) for each in kinds for provider in providers(each))
