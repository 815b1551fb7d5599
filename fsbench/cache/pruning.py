"""Deleting from the cache, while runs may be using it."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from filelock import Timeout

from fsbench.cache.inventory import KINDS, LEFTOVERS, RESULTS, WITHDRAWN, Item, inventory
from fsbench.cache.leases import oldest_start
from fsbench.cache.store import CHECKSUMS, lock
from fsbench.files import remove


@dataclass
class Pruned:
    deleted: list[Item] = field(default_factory=list)
    spared: list[Item] = field(default_factory=list)
    """Those that a run may be using, or that we have no right to delete."""


def prune(
    unused_since: float = -math.inf, max_bytes: float = math.inf, kinds: Collection[str] = KINDS, dry: bool = False
) -> Pruned:
    """Delete leftovers, what was last used before `unused_since`, and the least recently used beyond `max_bytes`."""
    busy_since, items, pruned = oldest_start(), inventory(), Pruned()
    total = sum(item.size for item in items)
    for item in sorted(items, key=lambda item: item.kind != LEFTOVERS):
        if item.kind == LEFTOVERS or (item.kind in kinds and (item.used < unused_since or total > max_bytes)):
            if item.used < busy_since and (dry or _delete(item, busy_since)):
                pruned.deleted.append(item)
                total -= item.size
            else:
                pruned.spared.append(item)
    return pruned


def _delete(item: Item, busy_since: float) -> bool:
    with suppress(Timeout, PermissionError, FileNotFoundError), lock(item.lock).acquire(blocking=False):
        if item.kind in RESULTS and not _withdraw(item, busy_since):
            return False
        if item.path.is_dir():
            if not item.path.name.startswith(".") and (item.path / CHECKSUMS).exists():
                return False  # A run has computed it again.
            # The mark goes last, so that a result that is half deleted is still known as ours.
            for file in sorted(item.path.iterdir(), key=lambda file: file.name == WITHDRAWN):
                remove(file)
        remove(item.path)
        return True
    return False


def _withdraw(item: Item, busy_since: float) -> bool:
    """Hide a result from runs, unless one has it.

    A run touches the checksums and then reads them. We move them and then look at their time. So either we see that
    the run has been there, or it finds nothing and waits for our lock.
    """
    moved = (item.path / CHECKSUMS).rename(item.path / WITHDRAWN)
    if moved.stat().st_mtime < busy_since:
        return True
    moved.rename(item.path / CHECKSUMS)
    return False
