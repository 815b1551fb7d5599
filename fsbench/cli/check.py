"""`fsbench check`."""

import traceback
from collections import Counter
from pathlib import Path
from typing import Any

import click

from fsbench.errors import FsbenchError

KINDS = ("method", "backbone", "dataset", "operator")
COLOURS = {"passed": "green", "failed": "red", "blocked": "yellow", "skipped": None}


@click.command()
@click.argument("name")
@click.argument("assignments", nargs=-1, metavar="[PARAMETER=VALUE]...")
@click.option("--plugins", "files", multiple=True, type=click.Path(path_type=Path), help="Look in this file too.")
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

    parameters, is_file, passed = dict(map(_parameter, assignments)), name.endswith(".py"), True
    if len(parameters) < len(assignments):
        raise FsbenchError("a parameter is given twice. Keep one.")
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
    from fsbench.checks import CHECKED_KINDS
    from fsbench.registry.index import providers

    kinds = [kind] if kind else CHECKED_KINDS
    return Counter((each, provider.name) for each in kinds for provider in providers(each))


def _parameter(assignment: str) -> tuple[str, Any]:
    """`steps=5` or `sizes=[1, 2]`, read as a suite file would read it."""
    import yaml

    from fsbench.suite.yaml_file import TEXT_KEYS, Reader, scalar

    key, is_assignment, text = assignment.partition("=")
    if not is_assignment:
        raise FsbenchError(f"'{assignment}' is not a parameter. Write PARAMETER=VALUE, such as steps=10.")
    if not text.startswith(("[", "{")):
        return key, text if key in TEXT_KEYS else scalar(text)
    try:
        node: Any = yaml.compose(text, yaml.SafeLoader)
        return key, Reader(Path(key)).value(node, (key,))
    except (yaml.YAMLError, RecursionError):
        raise FsbenchError(f"the value of `{key}` is not valid YAML. Check its brackets and quotes.") from None
