"""Saying in one line why something failed."""

import traceback
from pathlib import Path

from fsbench.cache.source import is_users
from fsbench.errors import NO_ROOM, FsbenchError, describe


class RemoteError(Exception):
    """An unforeseen error in a worker, already put into words."""


def is_a_verdict(error: BaseException) -> bool:
    """Whether an error speaks against a job's parameters, as NaN scores do and a full disk doesn't."""
    return isinstance(error, FsbenchError) and not isinstance(error.__cause__, OSError)


def cause_of(error: BaseException) -> str:
    if isinstance(error, FsbenchError | RemoteError):
        return str(error)
    for cause in (error, error.__context__):  # torch.save answers a failed write with an error of its own.
        if isinstance(cause, OSError) and cause.errno in NO_ROOM:
            return (
                f"there is no room to write ({cause.strerror}). Free some for the cache and the output folder, "
                "as with `fsbench cache prune`, and run again. What was finished is kept."
            )
    return describe(error) + _origin(error)


def _origin(error: BaseException) -> str:
    """The last line of a plugin that the error passed through."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if is_users(frame.f_globals.get("__name__", "__main__")):
            return f" (at {Path(frame.f_code.co_filename).name}:{line})"
    return ""
