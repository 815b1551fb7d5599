"""`fsbench new` and `fsbench init`."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest

from fsbench.registry.index import installed
from fsbench.testing import assert_contract, registered
from submitting import ROOT, commit


@pytest.fixture
def expose(monkeypatch):
    """Makes a package known as an editable install would, without the seconds that pip takes."""

    def make_known(folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        (info := folder / "src" / f"{project['name'].replace('-', '_')}-0.1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
        ((group, points),) = project["entry-points"].items()
        (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
        monkeypatch.syspath_prepend(folder / "src")
        installed.cache_clear()

    yield make_known
    installed.cache_clear()


@pytest.mark.parametrize(("kind", "name"), [("method", "class"), ("backbone", "my-net-2"), ("dataset", "null")])
def test_a_new_package_works_as_it_is(cli, project, expose, kind, name):
    assert cli("new", kind, name).exit_code == 0
    expose(folder := project / f"fsbench-{name}")
    exec((folder / "tests/test_contract.py").read_text(), tests := {})
    assert tests["test_contract"].pytestmark[0].args[1] == [(kind, name)]
    tests["test_contract"](kind, name)
    assert cli("run", folder / "benchmarks.yaml").exit_code == 0


def test_the_example_package(cli, project, expose):
    expose(folder := shutil.copytree(ROOT / "plugins/fsbench-example", project / "example"))
    assert registered("fsbench-example") == [("method", "rooted-cosine")]
    assert_contract("rooted-cosine")
    assert "rooted-cosine" in cli("run", folder / "benchmarks.yaml").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "method", "My Method"], "lower-case"),
        (["new", "method", "protonet"], "already has a method 'protonet'"),
        (["new", "method", "mine", "--to", "."], "exists"),
        (["init"], "is left as it is"),
    ],
)
def test_nothing_is_overwritten(cli, project, arguments, message):
    (project / "benchmarks.yaml").write_text("mine")
    assert message in cli(*arguments).stderr
    assert [path.read_text() for path in project.iterdir()] == ["mine"]


def test_installed_from_a_wheel_and_from_a_git_url(tmp_path):
    source = tmp_path / "source"
    for name in "fsbench", "plugins":
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, source)
    head = commit(source)
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def run(*command, folder=tmp_path):
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, folder=source)
    for number, origin in enumerate([*tmp_path.glob("*.whl"), f"git+{source.as_uri()}@{head}"]):
        venv.create(home := tmp_path / f"home{number}", symlinks=True)
        # It lends the libraries. A path in a `.pth` file brings no editable install along, and so not the checkout.
        (next(home.glob("lib/*/site-packages")) / "lent.pth").write_text(sysconfig.get_path("purelib"))
        run(home / "bin/python", "-m", "pip", "install", "--no-deps", "--no-compile", "--ignore-installed", origin)
        assert run(home / "bin/python", "-c", "import fsbench; print(fsbench.__file__)").startswith(str(home))
        run(home / "bin/fsbench", "init", folder=home)
        assert "ProtoNet on pixels" in run(home / "bin/fsbench", "run", "benchmarks.yaml", folder=home)
        assert (home / "leaderboard/results.csv").read_text(encoding="utf-8").count("\n") == 1 + 3 * 2
    assert number == 1
