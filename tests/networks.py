"""Helpers for tests of backbones."""

import numpy as np
import torch
from torch import nn

import fsbench
from fsbench.files import cache_folder
from fsbench.jobs.network import load_checkpoint


def weathered(module, seed=0):
    """The module in evaluation mode, with batch norms that are no longer the identity."""
    generator = torch.Generator().manual_seed(seed)
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            for name, tensor in layer.state_dict().items():
                if tensor.is_floating_point():
                    centre = 1 if name in ("weight", "running_var") else 0
                    tensor.uniform_(centre - 0.3, centre + 0.3, generator=generator)
    return module.eval()


def noise(count=3, size=32, channels=3):
    images = torch.randn(count, size, size, channels, generator=torch.Generator().manual_seed(0))
    return images.permute(0, 3, 1, 2)


def built(backbone, size=32):
    """The backbone's module, with its checkpoint loaded."""
    module = backbone.build(backbone.preprocessing(fsbench.Preprocessing(size=size)))
    load_checkpoint(backbone, module)
    return module.eval()


def saved(content, folder, name="net.pt"):
    torch.save(content, folder / name)
    return folder / name


def embedded(backbone, dataset, **entry):
    """The features that a run computes. A test's cache must hold no others."""
    entry = {"method": "protonet", "backbone": backbone, **entry}
    fsbench.evaluate(entry, dataset, ways=2, shots=1, queries=1, episodes=10, progress=False)
    (file,) = cache_folder().glob("embed/*/features.npy")
    return torch.from_numpy(np.load(file))


def assert_same(actual, expected, tolerance=2e-5):
    assert actual.shape == expected.shape
    assert (actual - expected).norm() <= tolerance * expected.norm()
    assert expected.norm() > 0
