"""A small project that is open to submissions, and git to play its history with."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from fsbench.records.record import Record
from fsbench.records.scores import PackedScores
from fsbench.records.shelf import Shelf
from fsbench.submissions.trial import Order, TrialError
from fsbench.submissions.worker import problems_of

ROOT = Path(__file__).parents[1]
ABOUT = ["--author", "A tester", "--licence", "MIT"]
SUITE = """
benchmarks:
  digits:
    dataset: digits
    protocol: {name: episodes, ways: 5, shots: 1, episodes: 300}
    entries: [{label: Official, method: protonet, backbone: pixels}]
"""


def open_up(cli, project, suite=SUITE, terms="backbone: pixels"):
    """Run the suite, and pin its last benchmark to the data that it ran on."""
    (project / "benchmarks.yaml").write_text(suite)
    assert cli("run", "benchmarks.yaml").exit_code == 0
    (layout,) = project.glob("leaderboard/records/*/layouts/*.json")
    (project / "benchmarks.yaml").write_text(f"{suite}    submissions: {{fingerprint: '{layout.stem}', {terms}}}\n")


def records_in_process(trial, submission, *, afresh):
    """`Trial.records` without the environment and the process, which cost seconds."""
    place = {"out": submission.out, "benchmark": submission.benchmark, "name": submission.name}
    with tempfile.TemporaryDirectory() as results:
        order = Order(suite=trial.suite.place.file, device="cpu", packages=[], **place)
        if problems := problems_of(order, Path(results)):
            raise TrialError(problems)
        shelf = Shelf(Path(results), submission.benchmark)
        return {row_id: shelf.record(row_id) for row_id in shelf.listing().row_ids()}


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_scores(path, change):
    """As a careful forger would: the mean and the codes still match."""
    record = Record.read(path)
    scores = PackedScores.of(np.asarray(change(record.scores["accuracy"].values())))
    record.model_copy(update={"scores": {"accuracy": scores}}).write(path)


def git(folder, *arguments):
    identity = ["-c", "user.name=A tester", "-c", "user.email=tester@example.org", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, "-C", folder, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def commit(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", ".")
    git(folder, "commit", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")
