"""Episodes and shortcuts for testing the methods that work on frozen features."""

from importlib.metadata import entry_points

import numpy as np
import torch

from fsbench import Episodes
from fsbench.embedding import transform_pool

NAMES = [
    "protonet", "simpleshot", "nearest-neighbour", "logistic-regression", "ridge", "finetune", "baseline",
    "baseline-plus-plus", "bd-cspn", "laplacianshot", "pt-map", "tim", "alpha-tim", "transductive-finetuning",
    "soft-k-means",
]  # fmt: skip


def build(name, **parameters):
    return entry_points(group="fsbench.methods")[name].load()(**parameters)


def quick(name, **parameters):
    """The method with few enough steps for a test."""
    steps = {"tim": 30, "alpha-tim": 30, "finetune": 30, "baseline": 40, "baseline-plus-plus": 40}
    return build(name, **({"steps": steps[name]} if name in steps else {}) | parameters)


def task(shots=(1, 4, 2), queries=(9, 3, 6), dimensions=12, spread=1.0, episodes=2, seed=0):
    """Support, its labels, queries and their labels, with these counts for each class. The features have both signs."""
    generator = torch.Generator().manual_seed(seed)
    centres = torch.randn(episodes, len(shots), dimensions, generator=generator)
    parts = []
    for counts in (shots, queries):
        labels = torch.tensor(np.arange(len(counts)).repeat(counts))
        noise = torch.randn(episodes, len(labels), dimensions, generator=generator)
        parts += [centres[:, labels] + spread * noise, labels.expand(episodes, -1)]
    return parts


@torch.no_grad()
def scores_of(method, support, labels, queries):
    """The scores that a run would get: the features are transformed as one pool."""
    images = torch.cat([support, queries], dim=1)
    images = transform_pool(method, images.flatten(0, 1)).view(images.shape)
    return method.predict(Episodes.of(images[:, : labels.shape[1]], labels, images[:, labels.shape[1] :]))


def class_means(support, labels):
    """The prototypes of one episode."""
    return torch.stack([support[labels == label].mean(0) for label in labels.unique()])


def assert_same_scores(found, expected, tolerance=1e-4):
    """Equal but for a constant added to each query's scores."""
    found, expected = (scores.double() - scores.double().mean(-1, keepdim=True) for scores in (found, expected))
    torch.testing.assert_close(found, expected, rtol=0, atol=tolerance * float(expected.abs().max()))


def assert_matches(method, reference, parts, tolerance=1e-4):
    """`reference(support, labels, queries)` scores one episode in float64."""
    support, labels, queries, _ = parts
    expected = [reference(s.double(), y, q.double()) for s, y, q in zip(support, labels, queries, strict=True)]
    assert_same_scores(scores_of(method, support, labels, queries), torch.stack(expected).detach(), tolerance)
