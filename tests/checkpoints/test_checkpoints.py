import argparse
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

import fsbench
from fsbench import FsbenchError
from fsbench.checkpoints.matching import load_matching
from fsbench.checkpoints.reading import read_checkpoint
from fsbench.contracts.backbone import ModuleBackbone
from fsbench.weights import load_weights, save_weights
from fsbench_plugins.backbones.conv4 import Conv4
from fsbench_plugins.backbones.resnet import ResNet
from networks import assert_same, built, noise, saved, weathered
from samples import pictures


def small(seed):
    torch.manual_seed(seed)
    layers = {"conv": nn.Conv2d(3, 4, 3), "norm": nn.BatchNorm2d(4), "mix": nn.Conv2d(4, 4, 1)}
    module = nn.Sequential()
    for name, layer in layers.items():
        module.add_module(name, layer)
    return weathered(module, seed)


def loaded(path, **options):
    return built(ModuleBackbone(module=small(99), weights=path, **options))


def prefixed(state, prefix):
    return {prefix + name: tensor for name, tensor in state.items()}


HEAD = {"fc.weight": torch.ones(5, 4), "fc.bias": torch.ones(5)}
EXTRAS = {"args": argparse.Namespace(lr=0.1, out=Path("/out")), "best": np.float64(0.7), "curve": np.ones(3)}
FORMS = {
    "bare": lambda state: state,
    "state_dict": lambda state: {"state_dict": state, "epoch": 3},
    "data parallel": lambda state: {"model": prefixed(state, "module.")},
    "compiled": lambda state: prefixed(state, "module._orig_mod."),
    "lightning": lambda state: {"state_dict": prefixed(state, "model.backbone.module.") | prefixed(HEAD, "model.")},
    "with a head": lambda state: state | HEAD,
    "with all else": lambda state: {"net": state, "optimizer": {"state": {0: {"step": torch.ones(())}}}, **EXTRAS},
    "no counters": lambda state: {name: tensor for name, tensor in state.items() if "num_batches" not in name},
    "twice": lambda state: {"model": state, "best": {name: tensor.clone() for name, tensor in state.items()}},
    "double": lambda state: {name: tensor.double() for name, tensor in state.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_usual_forms_load(tmp_path, form):
    assert torch.equal(loaded(saved(FORMS[form](small(0).state_dict()), tmp_path))(noise()), small(0)(noise()))


def test_safetensors_and_the_old_format_load(tmp_path):
    state = prefixed(small(0).state_dict(), "module.")
    safetensors.torch.save_file(state, tmp_path / "net.SAFETENSORS")
    torch.save(state, tmp_path / "net.tar", _use_new_zipfile_serialization=False)
    for name in ("net.SAFETENSORS", "net.tar"):
        assert torch.equal(loaded(tmp_path / name)(noise()), small(0)(noise()))


def test_several_networks_need_a_key(tmp_path):
    path = saved({"student": small(0).state_dict(), "teacher": prefixed(small(1).state_dict(), "net.")}, tmp_path)
    with pytest.raises(FsbenchError, match=r"under 'student' and 'teacher\.net'\. Choose one with `weights_key`"):
        loaded(path)
    with pytest.raises(FsbenchError, match="Did you mean 'teacher'"):
        loaded(path, weights_key="taecher")
    assert torch.equal(loaded(path, weights_key="teacher")(noise()), small(1)(noise()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"norm.running_var": None}, "it lacks norm.running_var"),
        ({"mix.weight": torch.ones(8, 4, 1, 1)}, r"mix.weight \(8×4×1×1, not 4×4×1×1\)"),
        ({"extra.weight": torch.ones(1)}, "the backbone has no use for extra.weight"),
        ({"cls_token": torch.ones(1)}, "no use for cls_token"),
    ],
)
def test_any_difference_is_named(tmp_path, change, message):
    state = {name: tensor for name, tensor in (small(0).state_dict() | change).items() if tensor is not None}
    with pytest.raises(FsbenchError, match=rf"can't load .*net\.pt: .*{message}"):
        loaded(saved({"model": prefixed(state, "module.")}, tmp_path))


def test_a_deeper_network_does_not_load_into_a_shallower_one(tmp_path):
    with pytest.raises(FsbenchError, match=r"no use for layer1\.1\.conv1\.weight"):
        built(ResNet(depth=10, weights=saved(built(ResNet(depth=18)).state_dict(), tmp_path)))


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in ({"model": small(0).state_dict(), "note": MakesFolder()}, small(0)):
        with pytest.raises(FsbenchError, match="could run code"):
            loaded(saved(content, tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["net.pt", "net.safetensors"])
def test_damaged_files_are_named(tmp_path, name):
    whole = saved(small(0).state_dict(), tmp_path).read_bytes()
    for content in (b"", b"version https://git-lfs.github.com/spec/v1\n", whole[: len(whole) // 2]):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(FsbenchError, match=f"{name}: it is damaged, no checkpoint"):
            loaded(tmp_path / name)


def foreign_conv4(blocks=4, activation=nn.ReLU):
    def block(inputs):
        return nn.Sequential(nn.Conv2d(inputs, 8, 3, padding=1), nn.BatchNorm2d(8), activation(), nn.MaxPool2d(2))

    torch.manual_seed(0)
    return weathered(nn.Sequential(block(3), *(block(8) for _ in range(blocks - 1))))


@pytest.mark.parametrize("layout", ["blocks", "flat", "named", "aliased"])
def test_conv4_from_other_libraries_loads_with_its_biases(tmp_path, layout):
    theirs = foreign_conv4()
    state = {}
    for name, tensor in theirs.state_dict().items():
        block, layer, part = name.split(".")
        names = {
            "blocks": [f"encoder.{block}.{layer}"],
            "flat": [f"features.{4 * int(block) + int(layer)}"],
            "named": [f"{['conv', 'bn'][int(layer)]}{int(block) + 1}"],
            "aliased": [f"feature.trunk.{block}.{['C', 'BN'][int(layer)]}", f"feature.trunk.{block}.trunk.{layer}"],
        }
        state |= {f"{each}.{part}": tensor for each in names[layout]}
    ours = built(Conv4(width=8, weights=saved({"state": dict(sorted((state | HEAD).items()))}, tmp_path)))
    assert_same(ours(noise()), theirs(noise()))


@pytest.mark.parametrize("theirs", [foreign_conv4(blocks=6), foreign_conv4(activation=nn.PReLU)])
def test_other_networks_do_not_pass_for_conv4(tmp_path, theirs):
    with pytest.raises(FsbenchError, match="no use for"):
        built(Conv4(width=8, weights=saved(prefixed(theirs.state_dict(), "encoder."), tmp_path)))


@pytest.mark.parametrize(
    ("said", "expected"), [(None, ["unknown"]), ([], []), ("imagenet-1k", ["imagenet-1k"]), (["a", "b"], ["a", "b"])]
)
def test_a_checkpoint_has_seen_unknown_data_unless_the_user_says(project, said, expected):
    records = []

    class Listener:
        @fsbench.hookimpl
        def fsbench_row_finished(self, record):
            records.append(record)

    weights = saved(foreign_conv4().state_dict(), project)
    backbone = {"name": "conv4", "width": 8, "size": 16, "weights": weights, "pretrained_on": said}
    with fsbench.registry.hooks.listening(Listener()):
        fsbench.evaluate("protonet", pictures(), backbone=backbone, shots=1, queries=2, episodes=10, progress=False)
    assert [(record.pretrained_on, record.notes) for record in records] == [(expected, [])]


def test_versions_and_class_names_may_lie_beside_the_weights(tmp_path):
    content = {"model": {"weight": torch.ones(2)}, "torch": torch.__version__, "classes": np.array(["a", "b"])}
    torch.save(content, tmp_path / "best.pt")
    assert list(read_checkpoint(tmp_path / "best.pt")) == ["model.weight"]


class Versioned(nn.Linear):
    """As torchvision's MNASNet, it refuses a state dict that doesn't say which version it is for."""

    def _load_from_state_dict(self, state, prefix, metadata, *rest):
        if "version" not in metadata:
            raise ValueError("no version")
        super()._load_from_state_dict(state, prefix, metadata, *rest)


def test_a_network_that_asks_for_its_version_loads(tmp_path):
    source, matched, loaded = (Versioned(2, 2) for _ in range(3))
    save_weights(source.state_dict(), tmp_path / "w.safetensors")
    load_matching(matched, dict(source.state_dict()))
    load_weights(loaded, tmp_path / "w.safetensors")
    assert torch.equal(matched.weight, source.weight) and torch.equal(loaded.weight, source.weight)
