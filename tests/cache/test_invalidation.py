"""Each change must recompute what depends on it, and nothing else."""

import importlib
import os
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image

import fsbench
from fsbench.cache.source import Sources
from fsbench.files import cache_folder
from fsbench.registry.hooks import listening
from fsbench.weights import save_weights
from fsbench_plugins.backbones.conv4 import Conv4
from samples import Jobs, blobs, picture_splits, pictures, write_folder

METHOD = """\
import fsbench
from helpers import distance

class Mine(fsbench.Method):
    scale: float = 1.0

    def predict(self, episodes):
        from lazy import ONE
        return ONE * distance.scores(episodes.queries, episodes.prototypes)
"""
HELPER = "import torch\nfrom .sign import SIGN\n\ndef scores(a, b):\n    return SIGN * torch.cdist(a, b)\n"


@pytest.fixture
def suite(project):
    for split, (images, labels) in picture_splits(classes=3, per_class=4, noise=5).items():
        write_folder(project / "photos" / split, images, labels)
    (project / "helpers").mkdir()
    sources = {"mine.py": METHOD, "lazy.py": "ONE = +1", "helpers/distance.py": HELPER, "helpers/sign.py": "SIGN = -1"}
    for name, source in sources.items():
        (project / name).write_text(source)
    trained = {"backbone": {"name": "conv4", "size": 16, "width": 8}, "method": "protonet", "train": {"steps": 2}}
    benchmark = {
        "dataset": {"name": "folder", "path": "photos"},
        "protocol": {"name": "episodes", "ways": 3, "queries": 2, "episodes": 10},
        "entries": [
            {"method": "mine", "backbone": "net", "label": "mine"},
            {"method": "protonet", "backbone": "net", "label": "theirs"},
        ],
    }
    return {"plugins": "mine.py", "backbones": {"net": trained}, "benchmarks": {"b": benchmark}}


def run(suite):
    """What was computed, and each entry's score."""
    jobs = Jobs()
    with listening(jobs):
        results = fsbench.run(suite, progress=False)
    return Counter(jobs.stages), dict(zip(results["label"], results["mean"], strict=True))


def rewrite_keeping_the_time(path, write):
    before = path.stat()
    write(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_shared_work_is_done_once_and_a_second_run_does_none(suite):
    jobs, scores = run(suite)
    assert jobs == {"decode": 3, "train": 1, "embed": 1, "evaluate": 2}
    assert run(suite) == ({}, scores)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("mine.py", "return ONE", "return-ONE"), ("helpers/sign.py", "-1", "+1"), ("lazy.py", "+1", "-1")],
)
def test_editing_a_method_or_its_helpers(suite, project, name, old, new):
    _, before = run(suite)
    rewrite_keeping_the_time(project / name, lambda path: path.write_text(path.read_text().replace(old, new)))
    jobs, after = run(suite)
    assert jobs == {"evaluate": 1}
    assert before["mine"] > 80 and after["mine"] < 20 and after["theirs"] == before["theirs"]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("test", {"decode": 1, "embed": 1, "evaluate": 2}),
        ("train", {"decode": 1, "train": 1, "embed": 1, "evaluate": 2}),
    ],
)
def test_changing_an_image(suite, project, split, expected):
    run(suite)
    image = next((project / "photos" / split).rglob("*.png"))
    rewrite_keeping_the_time(image, Image.new("RGB", (16, 16), "red").save)
    assert run(suite)[0] == expected


def test_changing_parameters(suite):
    run(suite)
    benchmark = suite["benchmarks"]["b"]
    benchmark["entries"][0]["method"] = {"name": "mine", "scale": 2}
    assert run(suite)[0] == {"evaluate": 1}
    benchmark["protocol"]["seed"] = 1
    assert run(suite)[0] == {"evaluate": 2}
    suite["backbones"]["net"]["train"]["lr"] = 0.1
    assert run(suite)[0] == {"train": 1, "embed": 1, "evaluate": 2}


def test_moving_the_data_or_renaming_an_entry_recomputes_nothing(suite, project):
    run(suite)
    (project / "photos").rename(project / "moved")
    suite["benchmarks"]["b"]["dataset"]["path"] = "moved"
    suite["benchmarks"]["b"]["entries"][0]["label"] = "renamed"
    assert run(suite)[0] == {}


def test_changing_a_checkpoint(suite, project):
    def save(path):
        save_weights(Conv4(width=8).build(fsbench.Preprocessing()).state_dict(), path)

    save(project / "net.safetensors")
    suite["backbones"]["net"] = {"backbone": {"name": "conv4", "size": 16, "width": 8, "weights": "net.safetensors"}}
    run(suite)
    rewrite_keeping_the_time(project / "net.safetensors", save)
    assert run(suite)[0] == {"embed": 1, "evaluate": 2}


def test_a_damaged_cache_file_is_recomputed(suite):
    _, scores = run(suite)
    for file in [*cache_folder().rglob("scores.f8"), *cache_folder().rglob("features.npy")]:
        file.write_bytes(file.read_bytes()[:-8] + bytes(8 * [1]))
    assert run(suite) == ({"embed": 1, "evaluate": 2}, scores)


def score(method, data=None, **options):
    return fsbench.evaluate(method, data or blobs(spread=0.1), episodes=10, progress=False, **options)["mean"].item()


def test_a_notebook_function_follows_its_globals_and_helpers():
    cell = {"__name__": "__main__", "torch": torch, "SIGN": torch.tensor(-1)}
    exec("def helper(a, b): return SIGN * torch.cdist(a, b)\ndef mine(s, labels, q): return helper(q, s)", cell)
    assert score(cell["mine"]) == 100
    cell["SIGN"] *= -1
    assert score(cell["mine"]) == 0
    exec("def helper(a, b): return -SIGN * torch.cdist(a, b)", cell)
    assert score(cell["mine"]) == 100


def test_a_file_edited_but_not_reloaded_does_not_poison_the_cache(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = "import torch\ndef mine(s, labels, q): return -torch.cdist(q, s)"
    (project / "edited.py").write_text(source)
    module = importlib.import_module("edited")
    (project / "edited.py").write_text(source.replace("-", "+"))
    assert score(module.mine) == 100  # The old code is what runs.
    assert score(importlib.reload(module).mine) == 0
    del sys.modules["edited"]


def test_tensors_and_modules_changed_in_place():
    features, labels = blobs(spread=0.1)
    assert score("protonet", (features, labels)) == 100
    np.random.default_rng(0).shuffle(features)
    assert score("protonet", (features, labels)) < 40

    module = torch.nn.Conv2d(3, 4, 1)
    assert score("protonet", pictures(noise=5), backbone=module, queries=3) == 100
    module.weight.data.zero_()
    assert score("protonet", pictures(noise=5), backbone=module, queries=3) == pytest.approx(20)


def test_each_stage_rests_on_its_own_harness_code():
    training, evaluation = (Sources().closure([f"fsbench.jobs.{stage}"]) for stage in ("train", "evaluate"))
    plugin = Sources().closure(["fsbench_plugins.methods.protonet"])
    assert {"fsbench.training.augment", "fsbench.episodes.sampler", "torch"} <= training.keys()
    assert "fsbench.training.loop" not in evaluation
    assert {"fsbench.contracts.episodes", "fsbench_plugins.methods.parts.vectors"} <= plugin.keys()
    assert not any(name.startswith(("fsbench.boards", "fsbench.statistics")) for name in training | evaluation | plugin)


def test_a_plugin_file_may_have_a_standard_modules_name(project):
    benchmark = {"dataset": blobs(spread=0.1), "protocol": {"episodes": 5}, "entries": "mine"}
    for sign, expected in (("-", 100), ("+", 0)):
        source = f"import fsbench, torch\n@fsbench.method\ndef mine(s, labels, q): return {sign}torch.cdist(q, s)"
        (project / "wave.py").write_text(source)
        assert run({"plugins": "wave.py", "benchmarks": {"b": benchmark}})[1] == {"mine": expected}


@pytest.mark.parametrize("read", ["import signs\n    sign = signs.SIGN", "sign = getattr(signs, 'SIGN')"])
def test_a_helper_edited_but_not_reloaded_does_not_poison_the_cache(project, monkeypatch, read):
    monkeypatch.syspath_prepend(project)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (project / "signs.py").write_text("SIGN = -1")
    cell = {"__name__": "__main__"}
    exec(f"import signs, torch\ndef mine(s, labels, q):\n    {read}\n    return sign * torch.cdist(q, s)", cell)
    (project / "signs.py").write_text("SIGN = +1")
    assert score(cell["mine"]) == 100
    importlib.reload(cell["signs"])
    assert score(cell["mine"]) == 0
    del sys.modules["signs"]


@pytest.mark.parametrize(
    ("read", "name", "contents"),
    [
        ("json.loads((Path(__file__).parent / 'sign.json').read_text())", "sign.json", ["-1", "1"]),
        ("importlib.import_module('si' + 'gn'.lower()).SIGN", "sign.py", ["SIGN = -1", "SIGN = +1"]),
    ],
)
def test_files_that_a_method_finds_by_itself(project, read, name, contents):
    (project / "code").mkdir()
    (project / "code" / "mine.py").write_text(
        "import fsbench, importlib, json, torch\nfrom pathlib import Path\n"
        f"@fsbench.method\ndef mine(s, labels, q): return {read} * torch.cdist(q, s)"
    )
    benchmark = {"dataset": blobs(spread=0.1), "protocol": {"episodes": 5}, "entries": "mine"}
    for content, expected in zip(contents, (100, 0), strict=True):
        (project / "code" / name).write_text(content)
        assert run({"plugins": "code/mine.py", "benchmarks": {"b": benchmark}})[1] == {"mine": expected}
