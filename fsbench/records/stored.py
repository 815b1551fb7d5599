"""Versioned JSON files."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fsbench.errors import FsbenchError
from fsbench.files import write_atomically

REMEDY = "Restore it, or run its benchmark again."


class Part(BaseModel):
    """A piece of a stored file."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Stored(Part):
    """A file that every later release must open. Raise `FORMAT` with any change that needs a migration."""

    FORMAT: ClassVar[int] = 1
    MAX_BYTES: ClassVar[int] = 256 * 2**20
    REMEDY: ClassVar[str] = REMEDY

    def write(self, path: Path) -> None:
        write_atomically(path, self.text())

    def text(self) -> str:
        # A line for each key: short files, and diffs that can be read.
        content = {"format": self.FORMAT, **self.model_dump(mode="json")}
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def read(cls, path: Path, remedy: str | None = None) -> Self:
        remedy = remedy or cls.REMEDY
        try:
            if path.stat().st_size > cls.MAX_BYTES:
                raise ValueError(f"it is over {cls.MAX_BYTES // 2**20} MB")
            content = json.loads(path.read_bytes())
            if (found := content["format"]) > cls.FORMAT:
                raise FsbenchError(
                    f"{path} has format {found}, and this release reads up to {cls.FORMAT}. Upgrade fsbench."
                )
            del content["format"]
            return cls.model_validate(content)
        except FileNotFoundError:
            raise FsbenchError(f"{path} is missing. {remedy}") from None
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise FsbenchError(f"{path} is damaged: {cause_of(error)}. {remedy}") from None


def cause_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        place, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        return f"{place}: {message}" if place else message
    return "it has no format number" if isinstance(error, KeyError | TypeError) else str(error)
