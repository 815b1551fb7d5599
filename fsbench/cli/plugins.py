"""`fsbench list` and `fsbench show`."""

from collections import Counter
from pathlib import Path

import click

from fsbench.cli.options import plugin_files
from fsbench.errors import PluginError, suggestion
from fsbench.registry.docs import parameter_docs, summary
from fsbench.registry.index import KINDS, find, providers, with_article

FLAGS = ("citation", "transductive", "inputs", "needs_training", "needs_features", "uses_test_classes", "drops_images")


@click.command("list")
@click.argument("kind", required=False, type=click.Choice([f"{kind}s" for kind in KINDS]))
def list_plugins(kind: str | None) -> None:
    """List the installed plugins."""
    for each in [kind[:-1]] if kind else KINDS:
        found = providers(each)
        counts = Counter(provider.name for provider in found)
        click.secho(f"{each}s", bold=True)
        for provider in found:
            origin = "" if provider.package.startswith("fsbench ") else f" [{provider.package}]"
            clash = " (can't be used: the name is taken twice)" if counts[provider.name] > 1 else ""
            click.echo(f"  {provider.name:<{max(map(len, counts))}}  {summary(provider)}{origin}{clash}")


@click.command()
@click.argument("name")
@plugin_files
def show(name: str, files: tuple[Path, ...]) -> None:
    """Describe a plugin and its parameters."""
    import inspect

    from fsbench.registry.local import local_files

    with local_files(files):
        names = {kind: {provider.name for provider in providers(kind)} for kind in KINDS}
        if not (kinds := [kind for kind in KINDS if name in names[kind]]):
            raise PluginError(f"no plugin is named '{name}'. {suggestion(name, set().union(*names.values()))}")
        for provider in (find(kind, name) for kind in kinds):
            component = provider.load()
            click.secho(f"{name}: {with_article(provider.kind)} of {provider.package}", bold=True)
            click.echo(f"\n{inspect.cleandoc(component.__doc__ or '')}\n")
            for flag in FLAGS:
                if getattr(component, flag, "") != "":
                    click.echo(f"{flag}: {getattr(component, flag)}")
            click.secho("\nparameters", bold=True)
            for parameter, (declaration, text) in parameter_docs(component).items():
                click.echo(f"  {parameter}: {declaration}")
                if text:
                    click.echo(click.wrap_text(text, 100, " " * 6, " " * 6))
