"""Pinning a package from its checkout."""

import re
import tomllib
from pathlib import Path

from fsbench.errors import FsbenchError
from fsbench.submissions.git import git

COMMIT_FIRST = "Commit the package to a git repository, since a submission pins a commit."


def pin_of(package: str) -> str:
    """A folder's present commit, at its `origin`. Anything else is taken to be a pin already."""
    folder = Path(package).expanduser()
    if "==" in package or " @ " in package:
        return package
    if not folder.is_dir():
        raise FsbenchError(
            f"'{package}' is neither a folder nor a pin. Give the package's folder, `NAME==VERSION`, "
            "or `NAME @ git+https://HOST/PATH@COMMIT`."
        )
    name, commit = _project_name(folder), git(folder, "rev-parse", "HEAD", remedy=COMMIT_FIRST)
    if changes := git(folder, "status", "--porcelain", ".", remedy=COMMIT_FIRST):
        raise FsbenchError(
            f"{folder} has changes that its last commit lacks, such as {changes.splitlines()[0][3:]}. {COMMIT_FIRST}"
        )
    inside = git(folder, "rev-parse", "--show-prefix", remedy=COMMIT_FIRST).rstrip("/")
    return f"{name} @ git+{_address(folder)}@{commit}" + f"#subdirectory={inside}" * bool(inside)


def public_url(remote: str, root: Path) -> str:
    """Where anyone can fetch a remote: over HTTPS, and without the user's name or token."""
    if url := re.fullmatch(r"(https?|ssh|git)://(?:[^/]*@)?([^/:]+)(:\d+)?/(.+)", remote):
        scheme, host, port, path = url.groups("")
        return f"https://{host}{port * (scheme == 'https')}/{path}"
    if short := re.fullmatch(r"(?:[^@/]+@)?([^:/]{2,}):(?!//)/?(.+)", remote):
        return f"https://{short[1]}/{short[2]}"
    return remote if remote.startswith("file://") else (root / remote).resolve().as_uri()


def _address(folder: Path) -> str:
    root = Path(git(folder, "rev-parse", "--show-toplevel", remedy=COMMIT_FIRST))
    return public_url(git(folder, "config", "--default", ".", "--get", "remote.origin.url", remedy=COMMIT_FIRST), root)


def _project_name(folder: Path) -> str:
    file = folder / "pyproject.toml"
    try:
        return str(tomllib.loads(file.read_text(encoding="utf-8-sig"))["project"]["name"])
    except (OSError, ValueError, KeyError, TypeError):
        raise FsbenchError(f"{file} is missing, or has no project name. Mend it, or give the pin in full.") from None
