"""Where things are kept, and how to write them so that a crash leaves nothing half done."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

Location = str | os.PathLike[str]
DRAFT = re.compile(r"\.(?P<target>.{1,32})\.[0-9a-f]{32}\.partial")


def data_folder() -> Path:
    """Where public datasets lie: `FSBENCH_DATA`, or the platform's place for user data."""
    return Path(os.environ.get("FSBENCH_DATA") or platformdirs.user_data_dir("fsbench")).expanduser()


def cache_folder() -> Path:
    """Where recomputable results lie: `FSBENCH_CACHE`, or the platform's place for caches."""
    return Path(os.environ.get("FSBENCH_CACHE") or platformdirs.user_cache_dir("fsbench")).expanduser()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a hidden path at which to build a file or folder. It becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:32]}.{uuid.uuid4().hex}.partial")
    try:
        yield draft
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_atomically(target: Path, content: str | bytes) -> None:
    """Write a whole file or none of it. A file that already holds `content` is left alone."""
    payload = content.encode() if isinstance(content, str) else content
    if target.is_file() and target.read_bytes() == payload:
        return
    with staged(target) as draft:
        draft.write_bytes(payload)
