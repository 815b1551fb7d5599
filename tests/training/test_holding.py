import copy

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import fsbench
from fsbench.suite.recipe import Recipe
from fsbench.training.holding import hold_still
from samples import picture_splits


def moved_by(**recipe):
    """The names of Conv4's weights and statistics that a training changes."""
    states = []

    class Watching(fsbench.Method):
        def predict(self, episodes):
            return -torch.cdist(episodes.queries, episodes.prototypes)

        def episode_loss(self, episodes, query_labels):
            states.append(copy.deepcopy(self.backbone.state_dict()))
            return cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())

    train = {"steps": 3, "validation": {"every": 1, "episodes": 2}, **recipe}
    entry = {"method": Watching, "backbone": {"name": "conv4", "size": 16, "width": 16}, "train": train}
    fsbench.evaluate(entry, picture_splits(), queries=2, episodes=2)
    return {name for name, first in states[0].items() if not torch.equal(first, states[-1][name])}


def weights(*blocks):
    return {f"{block}.{name}" for block in blocks for name in ("0.weight", "1.weight", "1.bias")}


def statistics(*blocks):
    return {f"{block}.1.{name}" for block in blocks for name in ("running_mean", "running_var", "num_batches_tracked")}


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ({}, weights(0, 1, 2, 3) | statistics(0, 1, 2, 3)),
        ({"frozen_norms": True}, weights(0, 1, 2, 3)),
        ({"parts": 1}, weights(1) | statistics(1)),
        ({"parts": [2, "3.0"], "frozen_norms": True}, weights(2) | {"3.0.weight"}),
    ],
)
def test_just_what_the_recipe_names_moves(recipe, expected):
    assert moved_by(**recipe) == expected


def test_parts_go_by_the_names_inside_a_wrapper():
    inner = nn.ModuleDict({"layer1": nn.Linear(1, 1), "layer2": nn.Sequential(nn.Linear(1, 1)), "pool": nn.ReLU()})
    wrapper = nn.ModuleDict({"module": inner})
    with pytest.raises(fsbench.FsbenchError, match=r"is called 'pool'\. Choose from: layer1, layer2\.$"):
        hold_still(wrapper, Recipe(steps=1, parts="pool"))
    hold_still(wrapper, Recipe(steps=1, parts="layer2"))
    assert [weight.requires_grad for weight in wrapper.parameters()] == [False, False, True, True]


def test_the_users_own_module_keeps_its_gradients():
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv2d(4, 4, 3))
    backbone = fsbench.ModuleBackbone(module=module, expects=fsbench.Preprocessing(size=16))
    entry = {"method": "protonet", "backbone": backbone, "train": {"steps": 1, "parts": 1}}
    fsbench.evaluate(entry, picture_splits(), queries=2, episodes=2)
    assert all(weight.requires_grad for weight in module.parameters())


@pytest.mark.parametrize("option", [{"parts": 3}, {"frozen_norms": True}])
def test_a_method_that_adapts_the_backbone_in_testing_is_refused(option):
    entry = {"method": "maml", "backbone": {"name": "conv4", "size": 16}, "train": {"steps": 1, **option}}
    with pytest.raises(fsbench.FsbenchError, match="runs the backbone itself in testing"):
        fsbench.evaluate(entry, picture_splits(), queries=2, episodes=2)
