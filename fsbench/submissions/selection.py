"""Finding the submissions that a command is about."""

from collections.abc import Iterable
from pathlib import Path

from fsbench.boards.text import one_line
from fsbench.errors import FsbenchError, suggestion
from fsbench.records.submission import SUBMISSIONS, Submission
from fsbench.submissions.admission import open_benchmarks
from fsbench.submissions.git import git
from fsbench.suite.model import Suite

MOST_PATHS_SHOWN = 5


def everything(suite: Suite) -> dict[str, Submission]:
    """By `BENCHMARK/NAME`."""
    found = (each for name, bench in open_benchmarks(suite).items() for each in Submission.all_for(bench.folder, name))
    return {f"{each.benchmark}/{each.name}": each for each in found}


def named(suite: Suite, names: Iterable[str]) -> list[Submission]:
    """Each name is a folder, or `BENCHMARK/NAME`."""
    known = everything(suite)
    by_folder = {each.folder.resolve(): each for each in known.values()}
    chosen = []
    for name in names:
        if (submission := known.get(name) or by_folder.get(Path(name).resolve())) is None:
            remedy = suggestion(name, known) if known else "Write one with `fsbench submit`."
            raise FsbenchError(f"'{name}' is not a submission to an open benchmark of {suite.place.file}. {remedy}")
        chosen.append(submission)
    return chosen


def pending(suite: Suite) -> list[Submission]:
    """Those with no attestation for their present files."""
    return [each for each in everything(suite).values() if not _is_attested(each)]


def _is_attested(submission: Submission) -> bool:
    try:
        return submission.attestation is not None
    except FsbenchError:  # Verifying it says what is wrong.
        return False


def changed(suite: Suite, base: str) -> list[Submission]:
    """Those that the commits since `base` add or change. It is an error if they touch anything else."""
    remedy = "Run this in a git checkout that has the base commit."
    root = Path(git(suite.place.folder, "rev-parse", "--show-toplevel", remedy=remedy)).resolve()
    arguments = "diff", "--name-only", "--no-renames", "-z", "--end-of-options", f"{base}...HEAD", "--"
    homes = {(bench.folder.resolve() / SUBMISSIONS / name): bench for name, bench in open_benchmarks(suite).items()}
    found, outside = dict[Submission, None](), []
    for name in filter(None, git(root, *arguments, remedy=remedy).split("\0")):
        folder = next((parent for parent in (root / name).parents if parent.parent in homes), None)
        if folder is None or folder.name.startswith("."):
            outside.append(one_line(name))
        else:
            found[Submission(homes[folder.parent].folder, folder.parent.name, folder.name)] = None
    if outside:
        shown = ", ".join(outside[:MOST_PATHS_SHOWN]) + ", and more" * (len(outside) > MOST_PATHS_SHOWN)
        raise FsbenchError(
            f"a submission may touch only its own folder, and these commits also change {shown}. "
            "Take that out: boards and attestations are written after the merge."
        )
    if len(names := sorted({one_line(each.name) for each in found})) > 1:
        raise FsbenchError(
            "a submission may touch only its own folder, and these commits change "
            f"{', '.join(names[:MOST_PATHS_SHOWN])}. Open a pull request for each."
        )
    return [each for each in found if each.folder.exists() or each.folder.is_symlink()]
