import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import settings

from fsbench.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test sees the user's cache or data, or another test's."""
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(autouse=True)
def same_draws():
    """What a test draws doesn't depend on which tests ran before it."""
    torch.default_generator.manual_seed(0)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(project):
    """Runs the command in this process. An error that would print a traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def features_file(project):
    """`feats.npz`: 8 classes of 30 vectors."""
    from samples import blobs

    features, labels = blobs()
    np.savez(project / "feats.npz", features=features, labels=labels)
    return project / "feats.npz"
