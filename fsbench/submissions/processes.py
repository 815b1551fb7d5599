"""Running code that may hang or crash."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from fsbench.errors import FsbenchError

STANDARD_ERROR = 2


class Deadline:
    """One time limit for several processes."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds, self._began = seconds, time.monotonic()

    def left(self) -> float | None:
        return None if self.seconds is None else max(0, self._began + self.seconds - time.monotonic())

    def run(
        self,
        doing: str,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str],
        output: IO[bytes] | int = STANDARD_ERROR,
    ) -> int:
        """The exit status. However the process ends, those that it started end with it."""
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            return process.wait(self.left())
        except subprocess.TimeoutExpired:
            raise FsbenchError(
                f"{doing} was stopped at the time limit of {self.seconds:g} s. Mend the hang, or raise --timeout."
            ) from None
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()


def ending(status: int) -> str:
    return f"the signal '{signal.strsignal(-status)}'" if status < 0 else f"exit status {status}"
