"""timm's and torchvision's models, against the libraries' own transforms and forward passes. Nothing is downloaded."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
import torchvision
from PIL import Image

import fsbench
from fsbench import FsbenchError, Preprocessing
from fsbench.data.pixels import fit
from fsbench.embedding import Images
from fsbench.registry.hooks import listening
from fsbench_plugins.backbones.timm_model import TimmModel
from fsbench_plugins.backbones.timm_tags import data_of
from fsbench_plugins.backbones.torchvision_model import TorchvisionModel
from networks import assert_same, built, embedded, noise, saved, weathered
from samples import Jobs, pictures, write_folder

SHAPES = [(50, 37), (41, 90), (301, 300), (64, 64)]
DINO = "vit_small_patch14_dinov2.lvd142m"


def photo(shape, seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(256, size=(*shape, 3), dtype=np.uint8))


def preprocessed(image, backbone):
    wanted = backbone.preprocessing(Preprocessing())
    return Images(fit(image, wanted)[None], wanted, torch.device("cpu")).batch([0])[0]


def test_every_kind_of_timm_preprocessing_is_timms_own():
    configs = {name: timm.get_pretrained_cfg(name) for name in timm.list_pretrained()}
    kinds = {(c.crop_mode, c.interpolation, c.crop_pct > 1, c.crop_pct < 1): name for name, c in configs.items()}
    for name in kinds.values():
        config = timm.data.resolve_data_config({"img_size": 49}, configs[name].to_dict())
        for image in map(photo, SHAPES):
            expected = timm.data.create_transform(**config)(image)
            assert_same(preprocessed(image, TimmModel(model=name, size=49)), expected, tolerance=1e-6)


@pytest.mark.parametrize("name", ["googlenet", "resnet50", "resnet50.IMAGENET1K_V1", "efficientnet_b1", "inception_v3"])
def test_torchvision_preprocessing_is_its_own(name):
    model, _, tag = name.partition(".")
    transform = torchvision.models.get_model_weights(model)[tag or "DEFAULT"].transforms()
    for image in map(photo, SHAPES):
        assert_same(preprocessed(image, TorchvisionModel(model=name)), transform(image), tolerance=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "maps"),
    [
        ("resnet18.a1_in1k", {}, (512, 2, 2)),
        ("tf_efficientnet_b0.in1k", {}, (1280, 2, 2)),
        ("test_nfnet.r160_in1k", {}, (192, 2, 2)),
        (DINO, {"depth": 1}, (384, 4, 4)),
        ("vit_base_patch16_clip_224.openai", {"depth": 1, "embed_dim": 48}, (48, 3, 3)),
        ("swin_tiny_patch4_window7_224.ms_in1k", {"depths": (1, 1), "num_heads": (3, 6)}, (192, 7, 7)),
    ],
)
def test_features_from_a_folder_of_jpegs_are_timms_own(project, name, options, maps):
    for index, shape in enumerate(SHAPES):
        (project / "photos" / f"{index // 2}").mkdir(parents=True, exist_ok=True)
        photo(shape, index).save(project / "photos" / f"{index // 2}" / f"{index}.jpg")
    sized = {"img_size": 56} if timm.get_pretrained_cfg(name).fixed_input_size else {}
    theirs = weathered(timm.create_model(name, **options, **sized))
    safetensors.torch.save_file(theirs.state_dict(), weights := project / "model.safetensors")
    theirs.reset_classifier(0)
    transform = timm.data.create_transform(**timm.data.resolve_data_config({"img_size": 56}, model=theirs))
    images = torch.stack([image for image, _ in torchvision.datasets.ImageFolder(project / "photos", transform)])

    backbone = TimmModel(model=name, size=56, weights=weights, options=options)
    assert_same(embedded(backbone, {"name": "folder", "path": "photos"}), theirs(images))
    assert built(backbone).feature_maps(images).shape == (4, *maps)


def test_transformer_tokens_keep_their_places_in_the_maps():
    module = built(TimmModel(model="vit_small_patch14_reg4_dinov2", size=28, pretrained=False, options={"depth": 1}))
    tokens = module.module.forward_features(noise(size=28))
    assert torch.equal(module.feature_maps(noise(size=28))[:, :, 1, 0], tokens[:, 5 + 2])


def test_a_copy_of_the_weights_is_resampled_as_a_download_would_be(tmp_path):
    safetensors.torch.save_file(timm.create_model(DINO, depth=1).state_dict(), path := tmp_path / "model.safetensors")
    theirs = timm.create_model(DINO, pretrained=True, pretrained_cfg_overlay={"file": path}, depth=1, img_size=28)
    ours = built(TimmModel(model=DINO, size=28, weights=path, options={"depth": 1}))
    assert_same(ours(noise(size=28)), theirs.eval()(noise(size=28)))


def test_googlenet_is_as_torchvision_sets_it_up_for_its_weights(tmp_path):
    theirs = weathered(torchvision.models.googlenet(transform_input=True, init_weights=False))
    ours = built(TorchvisionModel(model="googlenet", weights=saved(theirs.state_dict(), tmp_path)))
    theirs.fc = torch.nn.Identity()
    assert_same(ours(noise()), theirs(noise()))
    assert ours.train()(noise()).shape == (3, 1024)


@pytest.mark.parametrize(
    ("name", "features", "maps"),
    [
        ("alexnet", 4096, (256, 6, 6)),
        ("squeezenet1_1", 512, (512, 13, 13)),
        ("mobilenet_v2", 1280, (1280, 7, 7)),
        ("vit_b_32", 768, (768, 7, 7)),
    ],
)
def test_torchvision_heads_are_removed(name, features, maps):
    with torch.device("meta"):
        module, images = built(TorchvisionModel(model=name, pretrained=False)), torch.empty(2, 3, 224, 224)
    assert module(images).shape == (2, features)
    assert module.feature_maps(images).shape == (2, *maps)


@pytest.mark.parametrize(
    ("backbone", "expected"),
    [
        (TimmModel(model="resnet18"), ("imagenet-1k",)),
        (TimmModel(model=DINO), ("lvd-142m", "imagenet-22k")),
        (TimmModel(model="vit_base_patch16_clip_224.laion2b_ft_in1k"), ("laion-2b", "imagenet-1k")),
        (TimmModel(model="resnet18", pretrained_on=[]), ("imagenet-1k",)),
        (TimmModel(model="resnet18", pretrained=False), ()),
        (TimmModel(model="resnet18", weights="mine.pt"), ("unknown",)),
        (TimmModel(model="resnet18.a1_in1k", weights="mine.pt"), ("imagenet-1k", "unknown")),
        (TimmModel(model="resnet18.a1_in1k", weights="mine.pt", pretrained_on=[]), ()),
        (TorchvisionModel(model="googlenet"), ("imagenet-1k",)),
        (TorchvisionModel(model="vit_b_16.IMAGENET1K_SWAG_E2E_V1"), ("instagram", "imagenet-1k")),
    ],
)
def test_pretraining(backbone, expected):
    assert backbone.pretraining() == expected


def test_a_tag_that_names_no_data_is_unknown():
    assert data_of("") == data_of("fb_r896") == ("unknown",)


@pytest.mark.parametrize(
    ("backbone", "message"),
    [
        ({"name": "timm", "model": "resnet18.a1_in1"}, "Did you mean 'resnet18.a1_in1k'"),
        ({"name": "timm", "model": "hf-hub:timm/resnet18.a1_in1k"}, "Did you mean 'resnet18.a1_in1k'"),
        ({"name": "timm", "model": "resnet18", "options": {"img_size": 32}}, "Set `size` instead"),
        ({"name": "torchvision", "model": "GoogLeNet"}, "Did you mean 'googlenet'"),
    ],
)
def test_mistakes_are_refused_before_any_work(backbone, message):
    entries = [{"method": "protonet", "backbone": each} for each in ("pixels", backbone)]
    with listening(jobs := Jobs()), pytest.raises(FsbenchError, match=message):
        fsbench.evaluate(entries, pictures(), shots=1, queries=1, progress=False)
    assert jobs.stages == []


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(FsbenchError, match=r"no route.*give a copy of them as `weights`"):
        built(TimmModel(model="resnet18"))


def test_a_cached_run_imports_neither_library(project, cli):
    write_folder(project / "photos", *pictures(classes=2, per_class=3))
    (project / "suite.yaml").write_text("""
benchmarks:
  photos:
    dataset: {name: folder, path: photos}
    protocol: {name: episodes, ways: 2, shots: 1, queries: 1, episodes: 10}
    entries:
      - {method: protonet, backbone: {name: timm, model: test_resnet, size: 32, pretrained: false}}
      - {method: protonet, backbone: {name: torchvision, model: squeezenet1_1, size: 32, pretrained: false}}
""")
    assert cli("run", "suite.yaml").exit_code == 0
    again = (
        "import sys; from fsbench.cli import main; main(['run', 'suite.yaml'], standalone_mode=False); "
        "assert not {'timm', 'torchvision'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", again], check=True, capture_output=True)
