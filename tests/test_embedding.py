import numpy as np
import pytest
import torch
from torch import nn

import fsbench
from fsbench import FsbenchError, Preprocessing, embedding
from fsbench.data import arrays
from fsbench.files import cache_folder
from networks import assert_same, embedded, weathered
from samples import picture_splits, pictures, write_folder

EXPECTS = Preprocessing(size=16, mean=(0,), std=(1,))


class FlattensWithView(nn.Module):
    def __init__(self, channels=3):
        super().__init__()
        self.layers = weathered(nn.Sequential(nn.Conv2d(channels, 8, 3), nn.BatchNorm2d(8), nn.Conv2d(8, 8, 1)))

    def forward(self, images):
        return self.layers(images).view(len(images), -1)


class Cramped(nn.Flatten):
    def __init__(self, room):
        super().__init__()
        self.room = room

    def forward(self, images):
        if len(images) > self.room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return super().forward(images)


def in_order(images, labels):
    return fsbench.Split(images, labels, names=[f"{index:03}" for index in range(len(labels))])


def as_input(images):
    return torch.from_numpy(images).permute(0, 3, 1, 2).clone(memory_format=torch.contiguous_format) / 255


@pytest.mark.parametrize("room", [1, 5])
def test_running_out_of_memory_shrinks_the_batch(room):
    images, labels = pictures()
    features = embedded(fsbench.ModuleBackbone(module=Cramped(room), expects=EXPECTS), in_order(images, labels))
    assert torch.equal(features, as_input(images).flatten(1))


@pytest.mark.parametrize("channels", [1, 3])
def test_a_network_may_flatten_with_view(channels):
    (images, labels), module = pictures(), FlattensWithView(channels)
    images, expects = images[..., :channels], Preprocessing(size=16, channels=channels, mean=(0,), std=(1,))
    features = embedded(fsbench.ModuleBackbone(module=module, expects=expects), in_order(images, labels))
    assert_same(features, module(as_input(images)))


def test_bf16_is_used_only_when_asked_for():
    (images, labels), module = pictures(), FlattensWithView()
    backbone = fsbench.ModuleBackbone(module=module, expects=EXPECTS)
    features = embedded(backbone, in_order(images, labels), precision="bf16")
    assert features.dtype == torch.float32 and torch.equal(features, features.bfloat16().float())
    assert_same(features, module(as_input(images)), tolerance=0.02)


def test_pools_that_stay_on_disk_give_the_same_scores(monkeypatch, tmp_path):
    def mean():
        results = fsbench.evaluate("simpleshot", picture_splits(), backbone="pixels", queries=5, episodes=50, shots=1)
        return results["mean"].item()

    expected = mean()
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path))
    for module in (arrays, embedding):
        monkeypatch.setattr(module, "SMALL_BYTES", 0)
    monkeypatch.setattr(embedding, "BYTES_AT_ONCE", 0)
    assert mean() == expected
    assert not list(cache_folder().glob("tmp*"))


def test_a_transform_that_looks_at_the_pool_is_refused():
    class Centred(fsbench.Method):
        def transform(self, features):
            return features - features.mean(0)

    with pytest.raises(FsbenchError, match="leaks the test pool"):
        embedding.transform_pool(Centred(), torch.arange(40.0).view(10, 4))


def test_train_on_one_dataset_and_test_on_another(project):
    for split, pair in picture_splits(noise=30).items():
        write_folder(project / "source" / split, *pair)
    write_folder(project / "target", *pictures(first=50, size=24, noise=30))
    train = {"dataset": {"name": "folder", "path": "source"}, "steps": 3, "ways": 3, "shots": 1, "queries": 2}
    entry = {"method": "simpleshot", "backbone": "net"}
    suite = {
        "backbones": {
            "net": {"backbone": {"name": "conv4", "width": 8, "size": 32}, "method": "protonet", "train": train}
        },
        "benchmarks": {
            "across": {
                "dataset": {"name": "folder", "path": "target"},
                "protocol": {"name": "episodes", "shots": 5, "queries": 5, "episodes": 50},
                "entries": [entry],
            }
        },
    }
    assert fsbench.run(suite, progress=False)["mean"].item() > 40
    # The source's base classes give the centre, and its test classes are never decoded.
    assert len(list(cache_folder().glob("embed/*/features.npy"))) == 2
    assert [np.load(file).shape for file in cache_folder().glob("decode/*/images.npy")] == [(72, 32, 32, 3)] * 3


def test_a_network_that_mixes_the_images_of_a_batch_is_refused():
    class Attending(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(12, 1)

        def forward(self, images):
            vectors = nn.functional.adaptive_avg_pool2d(images, 2).flatten(1)
            return self.attention(vectors, vectors, vectors)[0]

    with pytest.raises(FsbenchError, match="leaks the test classes"):
        fsbench.evaluate("protonet", pictures(), backbone=Attending(), queries=2, episodes=5, progress=False)


@pytest.mark.parametrize(("centre", "embedded_splits"), [(True, 2), (False, 1)])
def test_the_base_classes_are_embedded_only_if_they_are_looked_at(centre, embedded_splits):
    method = {"name": "simpleshot", "centre": centre}
    fsbench.evaluate(method, picture_splits(), backbone="pixels", queries=2, episodes=5, progress=False)
    assert len(list((cache_folder() / "embed").iterdir())) == embedded_splits


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("rows", [slice(3, 9), np.array([7, 2, 7])])
def test_images_that_stay_on_the_gpu_give_the_same_batches(rows, monkeypatch):
    monkeypatch.setattr(embedding, "BYTES_AT_ONCE", 4000)
    images = embedding.Images(pictures()[0], EXPECTS, torch.device("cuda"))
    assert images.resident().array.is_cuda
    assert torch.equal(images.resident().batch(rows), images.batch(rows))
    monkeypatch.setattr(embedding, "RESIDENT_SHARE", 0)
    assert images.resident() is images
