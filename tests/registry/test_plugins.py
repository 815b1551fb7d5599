import sys

import pytest
import torch

import fsbench
from fsbench.registry.index import installed
from samples import blobs

NEAREST = """
import torch

def nearest(support, labels, queries, power: float = 2.0):
    "The nearest support image."
    return torch.eye(int(labels.max()) + 1)[labels[torch.cdist(queries, support, power).argmin(1)]]
"""


@pytest.fixture
def install(project, monkeypatch):
    """Installs a package of one module, with one method's entry point."""
    site = project / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(package, name, source):
        info = site / f"{package}-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[fsbench.methods]\n{name} = {package}:nearest\n")
        (site / f"{package}.py").write_text(source)
        sys.modules.pop(package, None)
        installed.cache_clear()

    yield install
    installed.cache_clear()


def accuracy(method):
    return fsbench.evaluate(method, blobs(spread=0.1), episodes=20, progress=False)["mean"].item()


def test_an_entry_point_may_be_a_plain_function(install, cli):
    install("friend", "theirs", NEAREST)
    assert "The nearest support image. [friend 1.2]" in cli("list", "methods").stdout
    assert "friend" not in sys.modules
    assert "power: float = 2.0" in cli("show", "theirs").stdout
    assert accuracy({"name": "theirs", "power": 1}) == 100


@pytest.mark.parametrize("source", ["import not_installed", "def (", "nearest = 3", "raise SystemExit"])
def test_a_broken_plugin_matters_only_where_it_is_used(install, cli, source):
    install("broken", "theirs", source)
    assert "theirs" in cli("list").stdout
    assert accuracy("protonet") == 100
    with pytest.raises(fsbench.FsbenchError, match=r"'theirs' of package broken 1\.2 is broken"):
        accuracy("theirs")


def test_a_clash_names_both_packages_and_matters_only_where_it_is_used(install, cli):
    install("rival", "protonet", NEAREST)
    assert cli("list").stdout.count("taken twice") == 2
    assert accuracy("simpleshot") == 100
    with pytest.raises(fsbench.FsbenchError, match=r"offered by (?=.*rival 1\.2)(?=.*fsbench)"):
        accuracy("protonet")


def test_an_absent_plugin_in_a_benchmark_that_does_not_run_is_no_obstacle():
    def suite(method):
        benchmarks = {"a": {"dataset": blobs(), "entries": "protonet"}, "b": {"dataset": blobs(), "entries": [method]}}
        return {"default": "a", "benchmarks": benchmarks}

    assert len(fsbench.run(suite("absent"))) == 1
    with pytest.raises(fsbench.FsbenchError, match="typo: unknown key"):
        fsbench.run(suite({"name": "protonet", "typo": 1}))


def test_a_local_file_offers_components_and_hooks_for_one_run(project, capsys):
    # Its name is a standard module's, which must survive.
    (project / "select.py").write_text(
        "import fsbench\n"
        "from fsbench_plugins.methods.protonet import ProtoNet\n"
        "class UnitProtoNet(ProtoNet):\n    normalize = True\n"
        "@fsbench.hookimpl\ndef fsbench_row_finished(record):\n    print('heard', record.method.parameters)\n"
    )
    benchmark = {"dataset": blobs(), "entries": ["unit-proto-net", "protonet"]}
    fsbench.run({"plugins": "select.py", "benchmarks": {"b": benchmark}})
    assert "heard {'normalize': True" in capsys.readouterr().out
    assert hasattr(__import__("select"), "select")
    with pytest.raises(fsbench.FsbenchError, match="no method is named"):
        accuracy("unit-proto-net")


def test_a_broken_local_file_is_reported_with_its_line(project):
    (project / "mine.py").write_text("import fsbench\nundefined\n")
    with pytest.raises(fsbench.FsbenchError, match=r"mine.py:2: .*NameError"):
        fsbench.run({"plugins": "mine.py", "benchmarks": {"b": {"dataset": blobs(), "entries": "protonet"}}})


def test_registering_again_replaces():
    def define(sign):
        @fsbench.register
        class InNotebook(fsbench.Method):
            def predict(self, episodes):
                return sign * torch.cdist(episodes.queries, episodes.prototypes)

        return InNotebook

    define(-1)
    assert accuracy("in-notebook") == 100
    latest = define(+1)
    assert accuracy("in-notebook") == 0
    fsbench.unregister(latest)
    with pytest.raises(fsbench.FsbenchError, match="no method is named"):
        accuracy("in-notebook")
