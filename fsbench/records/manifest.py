"""What a submission says of itself."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints

from fsbench.records.stored import Stored

# Both become file names, on systems that ignore case too.
NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
LONGEST_NAME = 60
NAME_RULE = f"up to {LONGEST_NAME} lower-case letters, digits and single hyphens, starting with a letter"

_PROJECT = r"(?P<project>[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)"
_RELEASE = r"==[0-9][A-Za-z0-9.!+]*"
_COMMIT = r" @ git\+(https://|file:///)[\w.:/~%+-]+@[0-9a-f]{40}(#subdirectory=\w[\w.-]*(/\w[\w.-]*)*)?"
PIN = re.compile(f"{_PROJECT}({_RELEASE}|{_COMMIT})", re.ASCII)


def is_name(text: str) -> bool:
    return len(text) <= LONGEST_NAME and bool(NAME.fullmatch(text))


def _pinned(package: str) -> str:
    if not PIN.fullmatch(package):
        raise ValueError(
            "it must be pinned, as `NAME==VERSION` or `NAME @ git+https://HOST/PATH@COMMIT`, "
            "with all 40 digits of the commit and no password"
        )
    return package


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Pin = Annotated[str, Field(max_length=500), AfterValidator(_pinned)]


class Manifest(Stored):
    """It has no say in whether it is verified, and a key that claims so is refused."""

    model_config = ConfigDict(extra="forbid")

    label: Line
    authors: Annotated[list[Line], Field(min_length=1, max_length=50)]
    paper: Text | None
    licence: Line
    training_data: Text
    package: Pin | None
    """None if the entry needs only the plugins that come with fsbench."""
    entry: dict[str, Any]
    """As in a suite file."""
