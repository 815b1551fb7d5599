"""Each method that has a loss, from a suite's `train:` to a score on new classes."""

import numpy as np
import pytest

import fsbench

EPISODES = {"steps": 60, "ways": 4, "shots": 2, "queries": 3}
BATCHES = {"steps": 60, "batch_size": 20}
ADAPTING = {"inner_lr": 0.3, "steps": 2, "train_steps": 2}


def distracted(first, classes):
    """Images whose red channel has their class's pattern, while the other two have far stronger noise."""
    rng = np.random.default_rng(first)
    labels = np.arange(classes).repeat(8)
    coarse = rng.uniform(0, 255, (len(labels), 4, 4, 3))
    coarse[..., 0] = rng.uniform(88, 168, (classes, 4, 4))[labels]
    return coarse.repeat(4, 1).repeat(4, 2).astype(np.uint8), first + labels


@pytest.mark.parametrize(
    ("method", "recipe"),
    [
        ({"name": "classifier"}, BATCHES),
        ({"name": "classifier", "logits": "cosine", "scale": 10}, BATCHES),
        ({"name": "meta-baseline"}, EPISODES),
        ({"name": "matching-networks", "scale": 10}, EPISODES),
        ({"name": "matching-networks", "scale": 10, "full_context": True, "steps": 2}, EPISODES),
        ({"name": "relation-network", "width": 16}, {**EPISODES, "steps": 160, "ways": 6, "head_lr": 0.003}),
        ({"name": "cosine-classifier"}, BATCHES),
        ({"name": "sen"}, EPISODES),
        ({"name": "ring-protonet", "ring_weight": 0.1}, EPISODES),
        ({"name": "cplae", "temperature": 8, "dropout": 0.1}, EPISODES),
        ({"name": "dn4"}, EPISODES),
        ({"name": "feat", "temperature": 4, "contrastive_temperature": 4, "dropout": 0.1}, EPISODES),
        ({"name": "anil", **ADAPTING, "inner_lr": 0.1}, {**EPISODES, "steps": 120, "head_lr": 0.001}),
        ({"name": "maml", **ADAPTING, "first_order": True}, EPISODES),
    ],
    ids=lambda value: value.get("name", ""),
)
def test_training_learns_to_ignore_the_noise(method, recipe):
    recipe = {**recipe, "lr": 0.01, "augment": [], "precision": "float32"}
    entries = [
        {"label": "before", "method": method, "train": {**recipe, "steps": 1}},
        {"label": "after", "method": method, "train": recipe},
    ]
    dataset = {"train": distracted(0, 24), "test": distracted(100, 8)}
    backbone = {"name": "conv4", "width": 16, "size": 16, "map_pools": 3}
    results = fsbench.evaluate(entries, dataset, backbone=backbone, shots=2, queries=4, episodes=20, progress=False)
    scores = dict(zip(results.label, results["mean"], strict=True))
    assert scores["before"] < 40
    assert scores["after"] > 70
