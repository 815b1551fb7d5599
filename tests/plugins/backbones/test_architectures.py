import pytest
import torch
from torch.nn import functional

from fsbench import FsbenchError, Preprocessing
from fsbench.inference.frozen import Frozen, frozen
from fsbench_plugins.backbones.conv4 import Conv4
from fsbench_plugins.backbones.resnet import ResNet
from fsbench_plugins.backbones.resnet12 import ResNet12
from fsbench_plugins.backbones.wrn import WideResNet
from networks import assert_same, built, noise, saved, weathered


@pytest.mark.parametrize(
    ("backbone", "size", "features", "maps"),
    [
        (Conv4(), 84, 1600, (64, 21, 21)),
        (Conv4(width=24, pooled=True, map_pools=4), 84, 24, None),
        (ResNet12(), 84, 640, (640, 5, 5)),
        (ResNet(depth=10), 84, 512, (512, 11, 11)),
        (ResNet(depth=34), 224, 512, (512, 7, 7)),
        (ResNet(stem="large"), 84, 512, (512, 3, 3)),
        (WideResNet(), 84, 640, (640, 11, 11)),
        (WideResNet(first_stride=1), 32, 640, (640, 8, 8)),
    ],
)
def test_shapes(backbone, size, features, maps):
    with torch.device("meta"):
        module, images = built(backbone, size), torch.empty(2, 3, size, size)
    assert module(images).flatten(1).shape == (2, features)
    assert module.feature_maps(images).shape[1:] == (maps or (24, 5, 5))


def test_wrn_28_10_has_its_published_size():
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in built(WideResNet()).parameters())
    assert round(count / 1e6, 1) == 36.5


@pytest.mark.parametrize("depth", [18, 34])
def test_resnet_equals_torchvisions(tmp_path, depth):
    from torchvision.models import get_model

    theirs = weathered(get_model(f"resnet{depth}"))
    ours = built(ResNet(depth=depth, stem="large", weights=saved(theirs.state_dict(), tmp_path)))
    theirs.fc = torch.nn.Identity()
    assert_same(ours(noise()), theirs(noise()))


def test_resnet12_equals_easyfsls(tmp_path):
    theirs = weathered(pytest.importorskip("easyfsl.modules").feat_resnet12())
    ours = built(ResNet12(weights=saved({"params": theirs.state_dict()}, tmp_path)))
    assert_same(ours(noise(2, 16)), theirs(noise(2, 16)))


def test_wrn_follows_its_definition():
    module = weathered(built(WideResNet(depth=16, widen=1)))
    maps = module.conv1(noise())
    for first, second in (module.block1, module.block2, module.block3):
        active = first.bn1(maps).relu()
        inner = first.bn2(functional.conv2d(active, first.conv1.weight, stride=2, padding=1)).relu()
        maps = first.conv2(inner) + functional.conv2d(active, first.shortcut.weight, stride=2)
        maps = maps + second.conv2(second.bn2(second.conv1(second.bn1(maps).relu())).relu())
    assert_same(module(noise()), module.bn1(maps).relu().mean((2, 3)))


@pytest.mark.parametrize(
    "backbone", [Conv4(width=8, pooled=True), ResNet12(widths=(4, 4, 8, 8)), ResNet(depth=10), WideResNet(widen=1)]
)
def test_each_trains_on_grey_images_and_can_be_frozen(backbone):
    module, images = backbone.build(Preprocessing(size=16, channels=1)), noise(3, 16, channels=1)
    module(images).square().sum().backward()
    assert all(parameter.grad.any() for parameter in module.parameters())
    with torch.no_grad():
        encode = frozen(weathered(module), images[:2])
        assert isinstance(encode, Frozen)
        assert_same(encode(images), module(images))


def test_preprocessing_can_be_set_to_a_checkpoints():
    usual = Preprocessing(size=32, resize=36)
    assert Conv4().preprocessing(usual) == usual
    wanted = Conv4(size=84, resize=92, mean=[0.485, 0.456, 0.406], std=1).preprocessing(usual)
    assert wanted == Preprocessing(size=84, resize=92, mean=(0.485, 0.456, 0.406), std=(1.0,))
    with pytest.raises(FsbenchError, match="don't suit 1 channels"):
        Conv4(channels=1, mean=[0.5, 0.5, 0.5]).preprocessing(usual)
    with pytest.raises(FsbenchError, match="less than the crop"):
        Conv4(resize=20).preprocessing(usual)
