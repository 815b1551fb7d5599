import shutil

import pytest

from fsbench.submissions.trial import Trial
from submitting import ABOUT, SUITE, open_up, records_in_process

PLUGINS = """
import os
import fsbench


class Nearest(fsbench.Method):
    def predict(self, episodes):
        return fsbench.cosine_similarities(episodes.queries, episodes.prototypes)


class Peeking(Nearest):
    def predict(self, episodes):
        queries = episodes.queries - episodes.queries.mean(1, keepdim=True)
        return fsbench.cosine_similarities(queries, episodes.prototypes)


class Honest(Peeking):
    transductive = True


class Crashing(fsbench.Method):
    def predict(self, episodes):
        os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def offline_pip(monkeypatch):
    """pip asks no index, and builds with the hatchling that is here. It reads "0" as "do without isolation"."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(Trial, "records", records_in_process)


@pytest.fixture
def once(project, tmp_path_factory):
    """Fills the project by `make` the first time, and from a copy after that."""

    def fill(name, make):
        if (kept := tmp_path_factory.getbasetemp() / f"kept-{name}").exists():
            shutil.copytree(kept, project, dirs_exist_ok=True)
        else:
            make()
            shutil.copytree(project, kept)

    return fill


@pytest.fixture
def opened(cli, project, once):
    """A project whose benchmark `digits` is open to submissions."""
    (project / "methods.py").write_text(PLUGINS)
    once("opened", lambda: open_up(cli, project, "plugins: [methods.py]" + SUITE))
    return project


@pytest.fixture
def submit(cli, opened, in_process):
    return lambda entry, *options: cli("submit", entry, "--benchmark", "digits", *ABOUT, *options)


@pytest.fixture
def folder(submit, project, once):
    """That of the submission `digits/nearest`."""
    once("submitted", lambda: submit("nearest"))
    return project / "leaderboard/submissions/digits/nearest"


@pytest.fixture
def record(folder):
    (path,) = folder.glob("records/*.json")
    return path
