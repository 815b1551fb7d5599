"""MAML and ANIL, against gradient descent by autograd on one episode."""

import copy

import pytest
import torch
from hypothesis import given, settings
from torch import nn
from torch.nn.functional import conv2d, cross_entropy, normalize
from torch.testing import assert_close

from fsbench import Episodes
from fsbench_plugins.methods.anil import ANIL
from fsbench_plugins.methods.maml import MAML
from trained_methods import SHOTS, assert_same_scores, assert_same_training, episodes_of, with_head

OPTIONS = {"inner_lr": 0.3, "steps": 3, "train_steps": 2}
IMAGE = (3, 4, 4)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 2, 3, bias=False), nn.BatchNorm2d(2), nn.Tanh()).double().eval()


def embed(images, kernel, gain, shift):
    """`network`, with the statistics of the batch."""
    maps = conv2d(images, kernel)
    variance, mean = torch.var_mean(maps, (0, 2, 3), correction=0, keepdim=True)
    return ((maps - mean) / (variance + 1e-5).sqrt() * gain[:, None, None] + shift[:, None, None]).tanh().flatten(1)


def descend(method, steps, support, labels, queries):
    def logits(inputs, weight, bias, *inner):
        features = embed(inputs, *inner) if inner else inputs
        return (normalize(features) if method.normalize else features) @ weight.T + bias

    ways = len(labels.unique())
    weights = [torch.cat([start, 0 * start])[:ways] for start in (method.head.weight, method.head.bias)]
    if isinstance(method, MAML):
        weights += method.backbone.parameters()
    for _ in range(steps):
        loss = cross_entropy(logits(support, *weights), labels)
        gradients = torch.autograd.grad(loss, weights, create_graph=not method.first_order, retain_graph=True)
        weights = [weight - method.inner_lr * gradient for weight, gradient in zip(weights, gradients, strict=True)]
    return logits(queries, *weights)


def assert_descends(method, tensors, weights):
    assert_same_scores(method, lambda *episode: descend(method, 3, *episode), tensors)
    assert_same_training(method, lambda *e: cross_entropy(descend(method, 2, *e[:3]), e[3]), tensors, weights)


@pytest.mark.parametrize("first_order", [False, True])
@settings(max_examples=10)
@given(SHOTS)
def test_anil_agrees_with_autograd(first_order, shots):
    method = with_head(ANIL(first_order=first_order, **OPTIONS), (8,))
    assert_descends(method, episodes_of(shots, (8,)), method.head.parameters())


@pytest.mark.parametrize("options", [{}, {"first_order": True}, {"normalize": True}])
@settings(max_examples=6)
@given(SHOTS)
def test_maml_agrees_with_a_network_written_out(options, shots):
    method = with_head(MAML(**options, **OPTIONS), (8,), network())
    support, labels, queries, query_labels = episodes_of(shots, IMAGE)
    assert method.transform(support) is support
    weights = [*method.head.parameters(), *method.backbone.parameters()]
    assert_descends(method, (support, labels, queries, query_labels), weights)


def test_maml_leaves_its_modules_as_they_were():
    method = with_head(MAML(**OPTIONS), (8,), network())
    modules = nn.ModuleList([method.backbone, method.head])
    before = copy.deepcopy(modules.state_dict())
    with torch.no_grad():
        method.predict(Episodes.of(*episodes_of([2, 2], IMAGE)[:3]))
    assert_close(modules.state_dict(), before, rtol=0, atol=0)
    assert all(weight.grad is None for weight in modules.parameters())
    assert not method.backbone.training


def test_maml_training_keeps_running_statistics_for_other_methods():
    method, tensors = with_head(MAML(**OPTIONS), (8,), network().train()), episodes_of([2, 2], IMAGE)
    method.episode_loss(Episodes.of(*tensors[:3]), tensors[3])
    convolution, norm, _ = method.backbone
    assert_close(norm.running_mean, norm.momentum * convolution(tensors[0][0]).mean((0, 2, 3)))


def test_maml_without_weights_to_adapt_in_the_backbone_is_anil():
    backbone = nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten()).double().requires_grad_(False)
    backbone.unused = nn.Parameter(torch.zeros(1))
    anil = with_head(ANIL(**OPTIONS), (8,))

    def scores(support, labels, queries):
        return anil.predict(Episodes.of(backbone(support)[None], labels[None], backbone(queries)[None]))[0]

    assert_same_scores(with_head(MAML(**OPTIONS), (8,), backbone), scores, episodes_of([2, 1, 2], IMAGE))
