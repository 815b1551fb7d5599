"""`fsbench cache`."""

from __future__ import annotations

import math
import re
import time
from typing import TYPE_CHECKING

import click

from fsbench.errors import FsbenchError, suggestion

if TYPE_CHECKING:
    from fsbench.cache.inventory import Item

DAY = 86_400
DEFAULT_DAYS = 30
PREFIXES = ("", "k", "M", "G", "T")


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show what the cache holds, or prune it."""
    if context.invoked_subcommand is None:
        from fsbench.cache.inventory import inventory
        from fsbench.files import cache_folder

        click.echo(f"{cache_folder()}\n")
        click.echo(table(items) if (items := inventory()) else "The cache is empty.")


@cache.command()
@click.option("--older-than", "days", type=click.FloatRange(min=0), metavar="DAYS", help="Unused for this long.  [30]")
@click.option("--max-size", metavar="SIZE", help="The least recently used, until this much is left, such as 20GB.")
@click.option("--all", "everything", is_flag=True, help="However recently it was used.")
@click.option("--kind", "kinds", multiple=True, help="Just this kind, such as embed. Can be repeated.")
@click.option("--dry-run", is_flag=True, help="Say what would be deleted.")
def prune(days: float | None, max_size: str | None, everything: bool, kinds: tuple[str, ...], dry_run: bool) -> None:
    """Delete what killed runs left behind, and results that have gone unused.

    Records, datasets and whatever a run is using are never deleted.
    """
    from fsbench.cache import pruning
    from fsbench.cache.inventory import KINDS

    for kind in set(kinds) - set(KINDS):
        raise FsbenchError(f"the cache has no kind '{kind}'. {suggestion(kind, KINDS)}")
    if everything and (days is not None or max_size):
        raise FsbenchError("--all leaves nothing to limit. Give it alone, or leave it out.")
    if days is None:
        days = -math.inf if everything else math.inf if max_size else DEFAULT_DAYS
    limit = math.inf if max_size is None else bytes_in(max_size)
    pruned = pruning.prune(time.time() - days * DAY, limit, kinds or KINDS, dry_run)
    if pruned.deleted:
        click.echo(f"{'Would delete' if dry_run else 'Deleted'}:\n\n{table(pruned.deleted)}")
    else:
        click.echo("Nothing to delete.")
    if pruned.spared:
        click.echo(f"Kept {size_of(pruned.spared)} that a run may be using, or that isn't yours to delete.")


def table(items: list[Item]) -> str:
    from tabulate import tabulate

    from fsbench.cache.inventory import KINDS

    groups = {kind: [item for item in items if item.kind == kind] for kind in KINDS} | {"total": items}
    rows = [(kind, f"{len(group):,}", size_of(group)) for kind, group in groups.items() if group]
    return tabulate(rows, ["Kind", "Items", "Size"], colalign=["left", "right", "right"], disable_numparse=True)


def size_of(items: list[Item]) -> str:
    size = sum(item.size for item in items)
    power = min((len(str(size)) - 1) // 3, len(PREFIXES) - 1)
    return f"{size / 1000**power:.{bool(power):d}f} {PREFIXES[power]}B"


def bytes_in(size: str) -> float:
    text = size.strip().upper()
    match = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)(I?)B?", text)
    if not match or (text == match[1] and float(text)):  # A bare 20 is unlikely to mean bytes.
        raise FsbenchError(f"'{size}' is not a size. Give a number with its unit, such as 500MB or 20GB.")
    return float(match[1]) * (1024 if match[3] else 1000) ** [each.upper() for each in PREFIXES].index(match[2])
