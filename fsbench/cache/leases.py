"""Which runs are using the cache, and since when."""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from fsbench.cache.store import lock
from fsbench.files import cache_folder

LEASE = re.compile(r"fsbench-run-[0-9a-f]{32}")


@contextmanager
def lease() -> Iterator[Path]:
    """A file that shows when this block began, with a lock that shows that its process is alive.

    A cache that is full or read-only gets none, so that a run that only reads can go on.
    """
    file = cache_folder().absolute() / "runs" / f"fsbench-run-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        stack.callback(_discard_ended, file)
        with suppress(OSError):
            stack.enter_context(lock(file.name))
            file.parent.mkdir(exist_ok=True)
            file.touch()
        yield file


def _discard_ended(own: Path) -> None:
    """Delete our lease, and those of killed processes."""
    for file in {own, *_leases()}:
        with suppress(OSError):
            if file == own or not _is_held(file):
                file.unlink(missing_ok=True)
                Path(lock(file.name).lock_file).unlink()


def _leases() -> list[Path]:
    return [file for file in cache_folder().glob("runs/*") if LEASE.fullmatch(file.name)]


def _is_held(file: Path) -> bool:
    try:
        with lock(file.name).acquire(blocking=False):
            return False
    except (Timeout, PermissionError):  # A colleague's run may be alive, for all we can tell.
        return True


def oldest_start() -> float:
    """When the oldest living run began, by the cache's own clock. With no run, that is now."""
    with lease():
        starts = []
        for file in filter(_is_held, _leases()):
            with suppress(FileNotFoundError):
                starts.append(file.stat().st_mtime)
    return min(starts, default=time.time())
