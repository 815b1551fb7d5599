import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from fsbench import FsbenchError
from fsbench.hardware import autocast
from fsbench.inference import layers, winograd
from fsbench.inference.dataflow import Dataflow
from fsbench.inference.frozen import Frozen, frozen
from networks import assert_same, noise, weathered


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def tail_of(conv, encode):
    with Dataflow() as dataflow:
        encode(noise()).clone()
    tail = dataflow.tails().get(conv.weight)
    return tail and (tail.norm is not None, tail.relu)


@given(
    kernel=st.sampled_from([1, 3, (1, 3), 7]),
    stride=st.sampled_from([1, 2, (2, 1)]),
    padding=st.sampled_from([0, 1, (0, 2)]),
    padding_mode=st.sampled_from(["zeros", "reflect"]),
    dilation=st.integers(1, 2),
    groups=st.sampled_from([1, 2, 8]),
    bias=st.booleans(),
    affine=st.booleans(),
    channels_last=st.booleans(),
)
def test_any_convolution_gives_the_same_features(kernel, affine, channels_last, **options):
    torch.manual_seed(0)
    conv = nn.Conv2d(8, 16, kernel, **options)
    tail = nn.BatchNorm2d(16, affine=affine), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(64, 5)
    module = weathered(nn.Sequential(conv, *tail))
    images = noise(5, 16, 8) if channels_last else noise(5, 16, 8).contiguous()
    encode = frozen(module, images[:2])
    assert isinstance(encode, Frozen)
    for batch in (images, images[:1]):
        assert_same(encode(batch), module(batch))


@pytest.mark.parametrize(
    ("channels", "height", "width"), [(128, 4, 4), (128, 7, 7), (128, 14, 11), (128, 40, 3), (64, 49, 70)]
)
@pytest.mark.parametrize("has_tail", [True, False])
def test_wide_convolutions_give_the_same_features_by_winograd(channels, height, width, has_tail):
    torch.manual_seed(0)
    conv = nn.Conv2d(channels, channels + 8, 3, padding=1, bias=False)
    module = weathered(nn.Sequential(conv, *[nn.BatchNorm2d(channels + 8), nn.ReLU()] * has_tail))
    maps = torch.randn(3, channels, height, width).contiguous(memory_format=torch.channels_last)
    assert winograd.is_worthwhile(maps, conv.weight)
    encode = frozen(module, maps[:2])
    assert isinstance(encode, Frozen)
    for batch in (maps, maps[:1].contiguous(), maps[..., 1:, 2:]):
        assert_same(encode(batch), module(batch))


def test_only_what_alone_reads_a_convolution_is_folded():
    conv, norm, other = nn.Conv2d(3, 3, 3, padding="same"), *weathered(nn.Sequential(*map(nn.BatchNorm2d, [3, 3])))

    def with_shortcut(images):
        maps = conv(images)
        return norm(maps).relu() + maps

    def returned_early(images):
        functional.relu(maps := norm(conv(images)))
        return maps

    cases = [
        (lambda images: functional.relu(norm(conv(images))), (True, True)),
        (lambda images: functional.relu(norm(conv(images)) + images), (True, False)),
        (lambda images: norm(functional.relu(conv(images))), (False, True)),
        (lambda images: norm(conv(images)) + norm(conv(images.flip(3))), (True, False)),
        (lambda images: norm(conv(images)) + other(conv(images)), None),
        (lambda images: norm(conv(images)) + norm(images), (True, False)),
        (with_shortcut, (False, False)),
        (returned_early, (True, False)),
    ]
    for encode, expected in cases:
        assert tail_of(conv, encode) == expected
        faster = frozen(encode, noise(2))
        assert isinstance(faster, Frozen)
        assert_same(faster(noise()), encode(noise()))


def test_a_reader_that_cannot_be_watched_turns_folding_off():
    conv, norm = weathered(nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)))

    def encode(images):
        maps = conv(images)
        with torch._C.DisableTorchFunction():
            unseen = maps * 2
        return norm(maps) + unseen

    assert frozen(encode, noise(2)) is encode


def test_weights_that_depend_on_the_input_are_not_kept():
    weight = nn.Parameter(torch.randn(4, 3, 3, 3))

    def encode(images):
        return functional.conv2d(images, weight * len(images))

    assert_same(frozen(encode, noise(2))(noise(5)), encode(noise(5)))


@pytest.mark.parametrize("has_onednn", [True, False])
def test_bf16_is_close_and_leaves_the_module_alone(monkeypatch, has_onednn):
    if not has_onednn:  # as on a GPU
        monkeypatch.setattr(layers, "_has_onednn", lambda *_: False)
    module = weathered(nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Linear(30, 4)))
    expected, encode = module(noise()), frozen(module, noise(2))
    with autocast(torch.device("cpu"), "bf16"):
        rounded = encode(noise())
    assert rounded.dtype == torch.bfloat16
    assert_same(rounded.float(), expected, tolerance=0.02)
    assert_same(encode(noise()), expected)
    assert torch.equal(module(noise()), expected)


def test_batch_statistics_of_test_images_are_refused():
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4, track_running_stats=False)).eval()
    with pytest.raises(FsbenchError, match="statistics of the test images"):
        frozen(module, noise(2))
