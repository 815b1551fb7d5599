import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import fsbench
from fsbench.files import cache_folder
from fsbench.registry.hooks import listening
from fsbench.suite.recipe import Recipe
from fsbench.training.optimizers import lr_factor
from fsbench_plugins.methods.protonet import ProtoNet
from samples import Jobs, picture_splits

CONV4 = {"name": "conv4", "size": 16, "width": 16}


class Nearest(fsbench.Method):
    def predict(self, episodes):
        return -torch.cdist(episodes.queries, episodes.prototypes)


class Linear(Nearest):
    def build_head(self, shape, classes):
        return nn.Sequential(nn.Dropout(0.1), nn.Linear(shape[0], classes))

    def batch_loss(self, features, labels):
        return cross_entropy(self.head(features), labels)


class Clustering(Linear):
    def build_head(self, shape, classes):
        return super().build_head(shape, 2)

    def plan_epoch(self, encode_all):
        features = encode_all()
        targets = (features[:, 0] > features[:, 0].median()).long()
        return [(batch, targets[batch]) for batch in torch.randperm(len(features)).split(11)]


class Records:
    def __init__(self):
        self.all = []

    @fsbench.hookimpl
    def fsbench_row_finished(self, record):
        self.all.append(record)


def train(method=ProtoNet, data=None, entry=(), **recipe):
    recipe = {"validation": {"episodes": 50}} | recipe
    if isinstance(method, type) and issubclass(method, Clustering):
        del recipe["validation"]
    entry = {"method": method, "backbone": CONV4, "train": recipe, **dict(entry)}
    with listening(records := Records()):
        fsbench.evaluate(
            entry, data or picture_splits(), shots=3, queries=5, episodes=100, device="cpu", progress=False
        )
    return records.all


@pytest.mark.parametrize(("method", "recipe"), [(ProtoNet, {}), (Linear, {}), (Linear, {"balanced": True})])
def test_training_helps_on_new_classes(method, recipe):
    data = picture_splits(classes=10, noise=40)
    (barely,), (trained,) = (train(method, data, steps=steps, augment=[], lr=5e-3, **recipe) for steps in (1, 30))
    losses = [loss for _, loss in trained.training[0].losses]
    assert losses[-1] < losses[0] / 2
    assert trained.scores["accuracy"].mean > barely.scores["accuracy"].mean + 0.05


def test_seeds_differ_and_repeat(project, monkeypatch):
    first, second = train(steps=2, entry={"seeds": [0, 1]})
    assert first.network != second.network
    monkeypatch.setenv("FSBENCH_CACHE", str(project))
    assert train(steps=2)[0].network == first.network


def test_the_test_classes_have_no_effect_on_training(project, monkeypatch):
    data = picture_splits()
    (before,) = train(data=data, steps=3)
    monkeypatch.setenv("FSBENCH_CACHE", str(project))
    (after,) = train(data=data | {"test": (255 - data["test"][0], data["test"][1])}, steps=3)
    assert after.network == before.network and after.fingerprint != before.fingerprint


def test_the_checkpoint_that_validates_best_is_kept():
    class Forgetful(ProtoNet):
        """Its weights are wiped on the last step."""

        def episode_loss(self, episodes, query_labels):
            self.steps = getattr(self, "steps", 0) + 1
            loss = super().episode_loss(episodes, query_labels)
            for parameter in self.backbone.parameters() if self.steps == 6 else ():
                parameter.data.zero_()
            return loss * (self.steps < 6)

    (record,) = train(Forgetful, steps=6, schedule="constant", optimizer="sgd", momentum=0, validation={"every": 3})
    (_, early), (_, late) = record.training[0].accuracies
    assert early > late and record.training[0].best_step == 3
    assert record.network == train(steps=3, schedule="constant", optimizer="sgd", momentum=0)[0].network


class Interrupter:
    def __init__(self, at=None):
        self.at, self.steps = at, []

    @fsbench.hookimpl
    def fsbench_progress(self, task, done):
        if task == "steps":
            self.steps.append(done)
            if done == self.at:
                raise KeyboardInterrupt


@pytest.mark.parametrize(("method", "options"), [(ProtoNet, {}), (Linear, {"batch_size": 16}), (Clustering, {})])
def test_interrupted_training_resumes_to_the_same_weights(project, monkeypatch, method, options):
    recipe = {"steps": 9, "validation": {"every": 3, "episodes": 10}, "augment": ["crop", "jitter"], **options}
    (whole,) = train(method, **recipe)
    monkeypatch.setenv("FSBENCH_CACHE", str(project))
    if method is Clustering:  # It isn't validated, so only the clock has it save.
        monkeypatch.setattr("fsbench.training.loop.CHECKPOINT_SECONDS", -1)
    with listening(Interrupter(at=5)), pytest.raises(KeyboardInterrupt):
        train(method, **recipe)
    with listening(resumed := Interrupter()):
        (record,) = train(method, **recipe)
    assert resumed.steps == list(range(6 if method is Clustering else 4, 10))
    assert (record.network, record.training[0].losses) == (whole.network, whole.training[0].losses)
    assert not list(cache_folder().rglob("*.pt"))


def test_a_damaged_checkpoint_starts_over():
    recipe = {"steps": 4, "validation": {"every": 2, "episodes": 10}}
    with listening(Interrupter(at=3)), pytest.raises(KeyboardInterrupt):
        train(**recipe)
    (checkpoint,) = cache_folder().rglob("*.pt")
    content = checkpoint.read_bytes()
    checkpoint.write_bytes(content[:30_000] + bytes(2000) + content[32_000:])
    with listening(again := Interrupter()):
        train(**recipe)
    assert again.steps == [1, 2, 3, 4]


def test_a_loss_that_turns_nan_fails_once_for_all_that_share_it():
    class Exploding(ProtoNet):
        def episode_loss(self, episodes, query_labels):
            return super().episode_loss(episodes, query_labels) * np.nan

    suite = {
        "backbones": {"net": {"backbone": CONV4, "method": Exploding, "train": {"steps": 50}}},
        "benchmarks": {
            "b": {
                "dataset": picture_splits(per_class=20),
                "entries": [{"method": name, "backbone": "net"} for name in ("protonet", "simpleshot")],
            }
        },
    }
    with listening(jobs := Jobs()), pytest.raises(fsbench.FsbenchError, match="NaN or infinite by step 1"):
        fsbench.run(suite)
    assert jobs.stages.count("train") == 1


@pytest.mark.parametrize(
    ("method", "recipe", "message"),
    [
        (ProtoNet, {"ways": 7}, "training classes: 7-way episodes need 7 classes"),
        (ProtoNet, {"validation": {"shots": 12}}, "validation classes: class '10' has 12 images"),
        (ProtoNet, {"batch_size": 8}, "`batch_size` would have no effect"),
        (Linear, {"shots": 1}, "`shots` would have no effect"),
        (Linear, {"milestones": [1]}, "go together"),
    ],
)
def test_recipes_are_refused_before_training(method, recipe, message):
    with listening(jobs := Jobs()), pytest.raises(fsbench.FsbenchError, match=message):
        train(method, steps=1, **recipe)
    assert jobs.stages == []


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, lambda optimizer: torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)),
        (
            {"schedule": "step", "milestones": [5, 12], "decay": 0.5},
            lambda optimizer: torch.optim.lr_scheduler.MultiStepLR(optimizer, [5, 12], 0.5),
        ),
        ({"schedule": "constant", "warmup": 4}, lambda o: torch.optim.lr_scheduler.LinearLR(o, 1 / 4, total_iters=3)),
    ],
)
def test_schedules_agree_with_torch(options, reference):
    optimizer = torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=1)
    scheduler = reference(optimizer)
    for step in range(20):
        assert lr_factor(Recipe(steps=20, **options), step) == pytest.approx(scheduler.get_last_lr()[0])
        optimizer.step()
        scheduler.step()


def test_training_on_with_the_same_method_keeps_its_head():
    first = {"backbone": CONV4, "method": Linear, "train": {"steps": 30, "augment": [], "validation": {"episodes": 5}}}
    entry = {"method": Linear, "backbone": "first", "train": {"steps": 1, "augment": [], "validation": {"episodes": 5}}}
    benchmark = {"dataset": picture_splits(noise=20), "protocol": {"queries": 2, "episodes": 5}, "entries": entry}
    with listening(records := Records()):
        fsbench.run({"backbones": {"first": first}, "benchmarks": {"b": benchmark}})
    earlier, later = records.all[0].training
    assert later.losses[0][1] < earlier.losses[0][1] / 4


def test_a_first_look_without_gradients_does_not_cost_the_loss_its_gradient():
    support = torch.randn(1, 2, 3, requires_grad=True)
    episodes = fsbench.Episodes.of(support, torch.tensor([[0, 1]]), torch.randn(1, 1, 3))
    with torch.no_grad():
        assert torch.equal(episodes.support, episodes.prototypes)
    (episodes.support + episodes.prototypes).sum().backward()
    assert torch.equal(support.grad, torch.full_like(support, 2))
