import socket
import sys
from contextlib import contextmanager

import pytest

from fsbench.executors import choosing
from fsbench.files import cache_folder
from worker_suites import assert_as_in_process, on_vectors

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two workers. Dask's defaults would listen on every interface."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            processes=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client, monkeypatch):
    monkeypatch.setattr("fsbench.executors.cluster.CONNECT_SECONDS", 600)  # The machine may be busy.
    client.wait_for_workers(2)
    return client.scheduler.address


def write_package(folder, version, sign):
    (info := folder / f"lab_methods-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: lab-methods\nVersion: {version}\n")
    (info / "entry_points.txt").write_text("[fsbench.methods]\nlab = lab_methods:lab\n")
    (folder / "lab_methods.py").write_text(f"def lab(support, labels, queries):\n    return {sign}queries[:, :5]\n")
    return str(folder)


@contextmanager
def on_workers_path(client, folder):
    client.run(lambda: sys.path.insert(0, folder))
    yield
    client.run(lambda: sys.path.remove(folder))


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("2.0", "its version of lab-methods is 2.0, and this run's is 1.0."),
        ("1.0", "its code, libraries or data for 'evaluate lab on features (test), 5-way 1-shot' differ"),
    ],
)
def test_a_worker_with_another_plugin_is_refused(
    cli, project, features_file, client, address, monkeypatch, version, message
):
    monkeypatch.syspath_prepend(write_package(project / "ours", "1.0", "+"))
    (project / "suite.yaml").write_text(on_vectors("lab", plugins=None))
    with on_workers_path(client, write_package(project / "theirs", version, "-")):
        result = cli("run", "suite.yaml", "--scheduler", address)
    del sys.modules["lab_methods"]
    assert result.exit_code == 1
    assert "Error: the worker tcp://127.0.0.1:" in result.stderr
    assert message in result.stderr
    assert not [*cache_folder().glob("evaluate/*"), *project.glob("leaderboard/**/*.json")]


def test_two_workers_give_the_same_records_though_one_is_killed(cli, project, trained_suite, address, monkeypatch):
    assert_as_in_process(cli, project, monkeypatch, "parent", "--scheduler", address)


def test_an_unreachable_scheduler_is_named(cli, trained_suite, monkeypatch):
    monkeypatch.setattr("fsbench.executors.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # The port is ours, and nothing listens on it.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = cli("run", trained_suite, "--scheduler", address)
    assert result.exit_code == 1
    assert f"Error: can't reach a Dask scheduler at {address}" in result.stderr


def test_without_dask_the_extra_is_named(cli, trained_suite, monkeypatch):
    monkeypatch.setattr(choosing, "find_spec", lambda name: None)
    assert "its `dask` extra" in cli("run", trained_suite, "--scheduler", "never asked").stderr
