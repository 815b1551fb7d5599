"""Errors that the user can act on. The CLI prints them without a traceback."""

import difflib
import errno
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class FsbenchError(Exception):
    """Bad input. The message gives the place, the cause and the remedy."""


class PluginError(FsbenchError):
    """A name that no single working plugin answers to."""


class NotDownloadedError(FsbenchError):
    """A dataset is absent, and this command doesn't download."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any FsbenchError raised inside."""
    try:
        yield
    except FsbenchError as error:
        error.args = (f"{place}: {error}",)
        raise


def suggestion(name: object, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    choices = sorted(known)
    if close := difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "Remove it."


def check_known(name: str | None, what: str, known: Collection[str]) -> None:
    """Refuse a name that is given but unknown, with a message such as "no `what` 'name'"."""
    if name is not None and name not in known:
        raise FsbenchError(f"no {what} '{name}'. {suggestion(name, known)}")


def describe(error: BaseException) -> str:
    """One line about any exception."""
    return str(error) if isinstance(error, FsbenchError) else f"{type(error).__name__}: {error}"
