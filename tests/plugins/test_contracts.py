"""Every registered method, backbone, dataset and operator keeps its contract. Nothing is downloaded."""

import pytest

from fsbench.testing import assert_contract, registered
from samples import pictures, write_folder

# Required parameters, and smaller versions of what would take long.
PARAMETERS = {
    "timm": {"model": "resnet10t", "pretrained": False, "size": 32},
    "torchvision": {"model": "resnet18", "pretrained": False, "size": 32},
    "resnet": {"depth": 10},
    "wrn": {"depth": 10, "widen": 1},
    "sgd-head": {"epochs": 5},
    **{name: {"classes": 4} for name in ("random", "closest", "farthest")},
    **{name: {"classes": 4, "bin": 2, "bins": 3, "match_closeness": True} for name in ("diversity", "difficulty")},
    "budget": {"images": 101, "classes": 7},
    "split": {"parts": 4},
    "group": {"size": 4},
    "relabel": {"ratio": 0.5, "by": "kmeans"},
    "features": {"path": "feats.npz"},
    "folder": {"path": "images"},
    "manifest": {"path": "images.csv"},
    "parquet": {"path": "images.parquet"},
}


def write_own_data(project):
    images, labels = pictures(classes=3, per_class=4)
    write_folder(project / "images", images, labels)
    files = sorted(project.glob("images/*/*"))
    lines = [f"{file.relative_to(project).as_posix()},{file.parent.name}\n" for file in files]
    (project / "images.csv").write_text("".join(["path,label\n", *lines]))
    return files


def write_parquet(project, files):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"image": {"bytes": file.read_bytes(), "path": file.name}, "label": file.parent.name} for file in files]
    parquet.write_table(pyarrow.Table.from_pylist(rows), project / "images.parquet")


@pytest.mark.parametrize(("kind", "name"), registered())
def test_contract(kind, name, project, features_file):
    if kind == "dataset":
        files = write_own_data(project)
        if name == "parquet":
            write_parquet(project, files)
    assert_contract({"name": name, **PARAMETERS.get(name, {})}, kind)


@pytest.mark.parametrize("name", ["timm", "torchvision"])
def test_library_weights_are_not_fetched(name, monkeypatch):
    monkeypatch.setattr("fsbench.jobs.network.Built.module", lambda self: pytest.fail("it was built"))
    with pytest.raises(pytest.skip.Exception, match="download"):
        assert_contract({"name": name, "model": "resnet18"})
