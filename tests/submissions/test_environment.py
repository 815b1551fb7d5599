"""Installing a pin, and stopping what hangs or crashes."""

import os
import sys
import zipfile

import pytest

from fsbench.errors import FsbenchError
from fsbench.submissions.environment import Environment
from fsbench.submissions.processes import Deadline
from submitting import ABOUT


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts an empty wheel where pip looks."""
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    def write(name, version, *needs):
        with zipfile.ZipFile(tmp_path / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
            info = f"{name}-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", "\n".join(lines + [f"Requires-Dist: {need}" for need in needs]))
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")

    write("fsbench", "99")
    write("torch", "99")
    return write


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "environment", Deadline(None))


def installed(environment):
    return sorted(path.stem for path in environment.packages.glob("*.dist-info"))


def test_only_what_is_lacking_is_installed(publish, environment):
    publish("mine", "1", "fsbench", "torch>=2", "numpy", "helper<2", "absent; extra == 'docs'")
    publish("helper", "1", "fsbench @ file:///nowhere/fsbench-99-py3-none-any.whl", "mine")
    publish("helper", "2")
    assert {"mine", "helper", "numpy"} <= environment.install("mine==1")
    assert installed(environment) == ["helper-1", "mine-1"]


def test_fsbench_and_torch_are_never_fetched(publish, environment):
    with pytest.raises(FsbenchError, match="can't be a submission's package"):
        environment.install("FSBench==99")
    publish("mine", "1", "torch>=99")
    with pytest.raises(FsbenchError, match="needs torch>=99, and is run with torch 2"):
        environment.install("mine==1")
    assert installed(environment) == ["mine-1"]


def test_a_hang_is_stopped_with_all_that_it_started(tmp_path):
    class AfterTheStart(Deadline):
        def left(self):
            assert os.read(reader, 1) == b"!"
            return 0

    reader, writer = os.pipe()
    child = "import os, time; os.write(1, b'!'); time.sleep(600)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    with pytest.raises(FsbenchError, match="stopped at the time limit of 5 s"):
        AfterTheStart(5).run("it", [sys.executable, "-c", parent], tmp_path, os.environ, writer)
    os.close(writer)
    assert os.read(reader, 1) == b""  # The pipe ends only once both processes have.
    os.close(reader)


@pytest.mark.parametrize(
    ("options", "message"), [([], "crashed, with the signal 'Killed"), (["--timeout", "0.01"], "at the time limit")]
)
def test_an_entry_that_never_finishes(cli, opened, options, message):
    result = cli("submit", "crashing", "--benchmark", "digits", *ABOUT, *options)
    assert result.exit_code == 1 and message in result.stderr
