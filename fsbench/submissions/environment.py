"""A virtual environment for one pinned package. It sees the present packages, so torch isn't installed again."""

import json
import os
import site
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from fsbench.errors import FsbenchError
from fsbench.submissions.processes import Deadline

# Never fetched. An index's `fsbench` would be somebody else's, and the others are what all entries are run on.
PRESENT = ("fsbench", "torch", "torchvision")
MOST_PACKAGES, LOG_LINES = 100, 20


class Environment:
    def __init__(self, folder: Path, deadline: Deadline) -> None:
        self.folder, self.deadline = folder, deadline
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
        self.python, self.packages = Path(paths["scripts"]) / "python", Path(paths["purelib"])
        # Its own packages come first. Editable installs need the present `.pth` files to be run too.
        lines = _beyond_the_standard_library()
        lines += [f"import site; site.addsitedir({path!a})" for path in site.getsitepackages() if path in sys.path]
        (self.packages / "present.pth").write_text("\n".join(lines) + "\n", encoding="locale")
        self.variables = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "PYTHONHOME")}
        self.variables["GIT_TERMINAL_PROMPT"] = "0"

    def install(self, pin: str) -> set[str]:
        """Install the pin and what it lacks, and return the names of all the packages that it needs.

        pip's own resolver could go to an index for anything, so it gets one package at a time.
        """
        first = _parsed(pin)
        if canonicalize_name(first.name) in PRESENT:
            raise FsbenchError(f"{first.name} can't be a submission's package. Pin the package that has the plugin.")
        waiting, met, installed = [first], set[tuple[str, str]](), set[str]()
        while waiting:
            requirement = waiting.pop(0)
            name, found = canonicalize_name(requirement.name), self._distribution(requirement.name)
            fits = found is not None and requirement.specifier.contains(found.version, prereleases=True)
            if name in PRESENT or name in installed:
                if not fits:
                    have = f"{name} {found.version}" if found else f"no {name}"
                    raise FsbenchError(f"the package needs {requirement}, and is run with {have}. Loosen that need.")
            elif requirement is first or requirement.url or not fits:
                if len(installed) == MOST_PACKAGES:
                    raise FsbenchError(f"the package needs over {MOST_PACKAGES} more, the limit. Drop some.")
                found = self._pip_install(requirement)
                installed.add(name)
            extras = [extra for extra in ("", *requirement.extras) if (name, extra) not in met]
            met |= {(name, extra) for extra in extras}
            if found and name not in PRESENT:
                waiting += [each for each in map(_parsed, found.requires or ()) if _applies(each, extras)]
        return {name for name, _ in met}

    def _distribution(self, name: str) -> metadata.Distribution | None:
        return next(iter(metadata.distributions(name=name, path=[str(self.packages), *sys.path])), None)

    def _pip_install(self, requirement: Requirement) -> metadata.Distribution:
        wanted = requirement.url or f"{requirement.name}{requirement.specifier}"
        options = [
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--ignore-installed",
            "--no-input",
            "--disable-pip-version-check",
        ]
        command: list[str | Path] = [self.python, "-I", "-m", "pip", "install", *options, "--", wanted]
        with (log := self.folder / "pip.log").open("wb") as output:
            status = self.deadline.run(f"installing {wanted}", command, self.folder, self.variables, output)
        found = next(iter(metadata.distributions(name=requirement.name, path=[str(self.packages)])), None)
        if status:
            said = "\n".join(log.read_text(errors="replace").strip().splitlines()[-LOG_LINES:])
            raise FsbenchError(f"{wanted} can't be installed. Check that it is pushed and public. pip said:\n{said}")
        if found is None:
            raise FsbenchError(f"the package at {wanted} is not called {requirement.name}. Give it its own name.")
        return found


def _beyond_the_standard_library() -> list[str]:
    """pip hides all that a `.pth` file names from its builds, which do need the standard library."""
    command = [sys.executable, "-I", "-S", "-c", "import json, sys; print(json.dumps(sys.path))"]
    standard = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [os.path.abspath(path) for path in sys.path if path and path not in standard]


def _parsed(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise FsbenchError(f"'{text}' is not a valid requirement. Correct it.") from None


def _applies(requirement: Requirement, extras: list[str]) -> bool:
    return any(requirement.marker is None or requirement.marker.evaluate({"extra": extra}) for extra in extras)
