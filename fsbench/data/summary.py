"""A dataset described in text."""

from collections.abc import Iterator, Mapping
from statistics import median

from tabulate import tabulate

from fsbench.data.duplicates import Copy
from fsbench.data.pool import Pool

SHOWN = 5


def describe_sizes(pools: Mapping[str, Pool], in_full: bool = False) -> Iterator[str]:
    yield _table([{"split": split, **_outline(pool)} for split, pool in pools.items()])
    for split, pool in pools.items():
        sizes = list(zip(pool.layout.classes, pool.layout.sizes, strict=True))
        if in_full:
            yield "\n" + _table([{f"{split} class": name, "size": f"{size:,}"} for name, size in sizes])
        elif len(set(pool.layout.sizes)) > 1:
            smallest = sorted(sizes, key=lambda pair: pair[1])[:SHOWN]
            yield f"\nSmallest {split} classes: {', '.join(f'{name} ({size:,})' for name, size in smallest)}"


def describe_duplicates(groups: list[list[Copy]], in_full: bool = False) -> Iterator[str]:
    """The groups by how far they reach. The farthest come first, as they leak test images into training."""
    reaches: dict[str, list[list[Copy]]] = {"across splits": [], "across classes": [], "within a class": []}
    for group in groups:
        splits, labels = {copy.split for copy in group}, {copy.label for copy in group}
        reach = "across splits" if len(splits) > 1 else "across classes" if len(labels) > 1 else "within a class"
        reaches[reach].append(group)
    for reach, found in reaches.items():
        yield f"Duplicates {reach}: {len(found) or 'none'}"
        lines = [" = ".join(_abridged(["/".join(copy) for copy in group], in_full)) for group in found]
        yield from (f"  {line}" for line in _abridged(lines, in_full))


def _outline(pool: Pool) -> dict[str, str]:
    sizes = pool.layout.sizes
    what = f"features of {'×'.join(map(str, pool.items.shape[1:]))}" if pool.holds_features else "images"
    spread = f"{min(sizes):,} to {max(sizes):,}, median {median(sizes):,.0f}"
    return {
        "classes": f"{len(sizes):,}",
        what: f"{len(pool):,}",
        **({} if pool.held_out is None else {"held out": f"{pool.held_out.sum():,}"}),
        "class size": spread if min(sizes) < max(sizes) else f"{sizes[0]:,}",
        "fingerprint": pool.layout.fingerprint[:12],
    }


def _abridged(texts: list[str], in_full: bool) -> list[str]:
    return texts if in_full or len(texts) <= SHOWN else [*texts[:SHOWN], f"{len(texts) - SHOWN:,} more (see --full)"]


def _table(rows: list[dict[str, str]]) -> str:
    return tabulate(rows, headers="keys", disable_numparse=True)
