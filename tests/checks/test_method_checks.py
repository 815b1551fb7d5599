"""Each check is proved by a method with just that fault, and the tolerances by awkward but honest methods."""

import pytest
import torch
from torch import nn
from torch.nn.functional import batch_norm, cross_entropy, normalize

import fsbench
from fsbench import FsbenchError, Method
from fsbench.checks import check


def nearness(queries, centres):
    return -(queries.flatten(2)[:, :, None] - centres.flatten(2)[:, None]).square().sum(3)


class Honest(Method):
    def predict(self, episodes):
        return nearness(episodes.queries, episodes.prototypes)


def failures(method):
    return {outcome.check: outcome.detail for outcome in check(method).failures}


class Silent(Method):
    pass


class Transposed(Honest):
    def predict(self, episodes):
        return super().predict(episodes).mT


class GivesLabels(Honest):
    def predict(self, episodes):
        return super().predict(episodes).argmax(2).tolist()


class AssumesEqualShots(Method):
    def predict(self, episodes):
        shots = int((episodes.support_labels[0] == 0).sum())
        return nearness(episodes.queries, episodes.support.unflatten(1, (episodes.ways, shots)).mean(2))


class NaNAtOneShot(Honest):
    def predict(self, episodes):
        return super().predict(episodes) * 0 / (episodes.support.shape[1] - episodes.ways)


class Infinite(Honest):
    def predict(self, episodes):
        return super().predict(episodes).index_fill(2, torch.tensor([1]), torch.inf)


class GlobalNoise(Honest):
    def predict(self, episodes):
        return super().predict(episodes) + 0.1 * torch.rand(episodes.ways)


class ScalesQueriesInPlace(Honest):
    def predict(self, episodes):
        episodes.queries.mul_(2)
        return super().predict(episodes)


class ChangesLabels(Honest):
    def predict(self, episodes):
        scores = super().predict(episodes)
        episodes.support_labels.zero_()
        return scores


class TransformsInPlace(Honest):
    def transform(self, features):
        return features.add_(1)


class CentresBaseInPlace(Honest):
    def observe_base(self, features, labels):
        if features is not None:
            features -= features.mean(0)


class CentresOnTheBatch(Method):
    transductive = True

    def predict(self, episodes):
        centre = episodes.support.mean((0, 1))
        return normalize(episodes.queries - centre, dim=2) @ normalize(episodes.prototypes - centre, dim=2).mT


class SlightlyMixesTheBatch(Honest):
    """Changes almost no prediction, so a check of the predictions alone would pass it."""

    def predict(self, episodes):
        return nearness(episodes.queries, 0.99 * episodes.prototypes + 0.01 * episodes.prototypes.mean(0))


class ReadsQueryOrder(Honest):
    transductive = True

    def predict(self, episodes):
        count = episodes.queries.shape[1]
        return super().predict(episodes) + 0.1 * torch.eye(episodes.ways)[torch.arange(count) * episodes.ways // count]


class Remembers(Method):
    def predict(self, episodes):
        shift = getattr(self, "last", 0)
        self.last = 0.05 * episodes.support.mean((0, 1))
        return nearness(episodes.queries + shift, episodes.prototypes)


class SpoilsTheBackbone(Method):
    inputs = "images"

    def predict(self, episodes):
        support, queries = (self.backbone(each.flatten(0, 1)) for each in (episodes.prototypes, episodes.queries))
        next(self.backbone.parameters()).mul_(0.9)
        return nearness(queries.unflatten(0, (len(episodes), -1)), support.unflatten(0, (len(episodes), -1)))


class ReadsRowNumbers(Method):
    """The pool is in class order, so a row's number gives its class away."""

    def predict(self, episodes):
        centres = episodes._support_rows[:, None].float() @ normalize(episodes.support_one_hot, p=1, dim=1)
        return -(episodes._query_rows[..., None] - centres).abs()


class CentresOnQueries(Method):
    def predict(self, episodes):
        queries, prototypes = episodes.queries, episodes.prototypes
        return nearness(queries - queries.mean(1, keepdim=True), prototypes - prototypes.mean(1, keepdim=True))


class BatchNormInTraining(Method):
    inputs = "images"

    def predict(self, episodes):
        self.backbone.train()
        pairs = zip(episodes.prototypes, episodes.queries, strict=True)
        features = torch.stack([self.backbone(torch.cat(pair)) for pair in pairs])
        return nearness(features[:, episodes.ways :], features[:, : episodes.ways])


class HeadWithoutRunningStatistics(Method):
    inputs = "maps"
    needs_training = True

    def build_head(self, shape, classes):
        layers = nn.BatchNorm2d(shape[0], track_running_stats=False), nn.Conv2d(shape[0], 4, 1)
        nn.init.zeros_(layers[1].weight)
        return nn.Sequential(*layers)

    def predict(self, episodes):
        return nearness(*(torch.stack(list(map(self.head, each))) for each in (episodes.queries, episodes.prototypes)))

    def episode_loss(self, episodes, query_labels):
        return cross_entropy(self.predict(episodes).mT, query_labels)


class NoisyAndLeaky(CentresOnQueries):
    """Its own noise is no excuse, since that doesn't depend on the queries."""

    def predict(self, episodes):
        return super().predict(episodes) + 5 * episodes.rand(1, episodes.ways)


class TakesRoots(Honest):
    def predict(self, episodes):
        return nearness(episodes.queries.sqrt(), episodes.prototypes.sqrt())


class NeedsBase(Honest):
    def observe_base(self, features, labels):
        self.mean = features.mean(0)


class EncodesWithBatchNorm(Honest):
    def encode(self, images):
        return self.backbone(batch_norm(images, None, None, training=True))


class EncodesAtRandom(Honest):
    def encode(self, images):
        return self.backbone(images + torch.randn_like(images))


class CentresOnThePool(Honest):
    def transform(self, features):
        return features - features.mean(0)


class Classifies(Honest):
    def build_head(self, shape, classes):
        return nn.Linear(shape[0], classes)

    def batch_loss(self, features, labels):
        return cross_entropy(self.head(features), labels)


class HidesItsNeedOfTraining(Classifies):
    def predict(self, episodes):
        return nearness(self.head(episodes.queries), self.head(episodes.prototypes))


class UnreducedLoss(Classifies):
    def batch_loss(self, features, labels):
        return cross_entropy(self.head(features), labels, reduction="none")


class InfiniteLoss(Classifies):
    def batch_loss(self, features, labels):
        return super().batch_loss(features, labels) / 0


class DetachedLoss(Honest):
    def episode_loss(self, episodes, query_labels):
        return cross_entropy(self.predict(episodes).detach().mT, query_labels)


class RootOfZero(Honest):
    def episode_loss(self, episodes, query_labels):
        return (-nearness(episodes.queries, episodes.queries)).sqrt().mean()


class CentresForRetrieval(fsbench.Method):
    def retrieval_vectors(self, features):
        return features - features.mean(0)


class PlansNothing(Classifies):
    def build_head(self, shape, classes):
        return super().build_head(shape, 4)

    def plan_epoch(self, encode_all):
        return []


class Untrainable(Honest):
    needs_training = True


FAULTS = [
    (Silent, "shape", "no `predict`"),
    (Transposed, "shape", "returned shape (6, 5, 25)"),
    (GivesLabels, "shape", "returned a list"),
    (AssumesEqualShots, "shape", "(at test_method_checks.py:"),
    (NaNAtOneShot, "finite", "even 5-way 1-shot"),
    (Infinite, "finite", "NaN or infinite"),
    (GlobalNoise, "repeatable", "episodes.rand"),
    (ScalesQueriesInPlace, "inputs unchanged", "episodes.queries"),
    (ChangesLabels, "inputs unchanged", "episodes.support_labels"),
    (TransformsInPlace, "inputs unchanged", "`transform`"),
    (CentresBaseInPlace, "inputs unchanged", "`observe_base`"),
    (CentresOnTheBatch, "batching", "others in its batch"),
    (SlightlyMixesTheBatch, "batching", "others in its batch"),
    (ReadsQueryOrder, "query order", "its place"),
    (Remembers, "earlier episodes", "came before"),
    (SpoilsTheBackbone, "earlier episodes", "came before"),
    (ReadsRowNumbers, "own images only", "its order"),
    (CentresOnQueries, "inductive", "other queries"),
    (BatchNormInTraining, "inductive", "batch norm"),
    (HeadWithoutRunningStatistics, "inductive", "batch norm"),
    (NoisyAndLeaky, "inductive", "other queries"),
    (TakesRoots, "negative features", "raise FsbenchError"),
    (NeedsBase, "no base classes", "AttributeError"),
    (EncodesWithBatchNorm, "encode", "beside other images"),
    (EncodesAtRandom, "encode", "second time"),
    (CentresOnThePool, "transform", "beside other images"),
    (HidesItsNeedOfTraining, "untrained", "needs_training"),
    (CentresForRetrieval, "retrieval", "beside other images"),
    (UnreducedLoss, "loss", "one number"),
    (InfiniteLoss, "loss", "NaN or infinite"),
    (DetachedLoss, "loss", "no weight a gradient"),
    (RootOfZero, "loss", "infinite gradient"),
    (PlansNothing, "loss", "no batches"),
    (Untrainable, "loss", "has no loss"),
]


@pytest.mark.parametrize(("method", "name", "words"), FAULTS, ids=[fault[0].__name__ for fault in FAULTS])
def test_a_fault_fails_its_own_check_and_no_other(method, name, words):
    found = failures(method)
    assert list(found) == [name]
    assert words in found[name]


def test_every_check_is_proved():
    assert {name for _, name, _ in FAULTS} == {outcome.check for outcome in check(Honest).outcomes}


def test_state_in_the_class_is_found():
    class Counts(Honest):
        calls = 0

        def predict(self, episodes):
            Counts.calls += 1
            return super().predict(episodes) + Counts.calls * torch.arange(episodes.ways)

    assert list(failures(Counts)) == ["repeatable"]


class AdamOnEntropy(Method):
    """Adam takes whole steps on gradients that are mere rounding, so float32 differences grow."""

    transductive = True

    @torch.enable_grad()
    def predict(self, episodes):
        weights = episodes.prototypes.clone().requires_grad_()
        optimizer = torch.optim.Adam([weights], lr=0.05)
        for _ in range(30):
            shares = nearness(episodes.queries, weights).softmax(2)
            optimizer.zero_grad()
            (torch.special.entr(shares + 1e-9).mean(1) - torch.special.entr(shares.mean(1))).sum().backward()
            optimizer.step()
        return nearness(episodes.queries, weights)


class Cancels(Method):
    """Its scores are small differences of large sums, and those round otherwise when the queries move."""

    transductive = True

    def predict(self, episodes):
        offset = 25 + episodes.queries.mean(1, keepdim=True)
        queries, prototypes = episodes.queries + offset, episodes.prototypes + offset
        return 2 * queries @ prototypes.mT - prototypes.square().sum(2)[:, None]


class RulesOut(Honest):
    def predict(self, episodes):
        scores = super().predict(episodes)
        return scores.masked_fill(scores == scores.amin(2, keepdim=True), -torch.inf)


class RefusesNegatives(TakesRoots):
    def predict(self, episodes):
        if episodes.queries.min() < 0:
            raise FsbenchError("the features are negative.")
        return super().predict(episodes)


class FourViews(Honest):
    def encode(self, images):
        return torch.cat([self.backbone(images.rot90(turns, (2, 3))) for turns in range(4)], dim=1)


class Unsupervised(Classifies):
    def build_head(self, shape, classes):
        assert classes == 0
        return super().build_head(shape, 4)

    def observe_base(self, features, labels):
        assert labels is None

    def plan_epoch(self, encode_all):
        yield torch.arange(16), encode_all()[:16, :4].argmax(1)


class AdmitsBatchNorm(BatchNormInTraining):
    transductive = True


@fsbench.method
def guesses(support, support_labels, queries):
    return torch.rand(len(queries), int(support_labels.max()) + 1)


def votes(support, support_labels, queries):
    return nn.functional.one_hot(support_labels)[torch.cdist(queries, support).argmin(1)]


@pytest.mark.parametrize(
    "method",
    [AdamOnEntropy, Cancels, RulesOut, RefusesNegatives, FourViews, Unsupervised, AdmitsBatchNorm, guesses, votes],
    ids=lambda method: method.__name__,
)
def test_honest_methods_pass(method):
    report = check(method)
    assert report.passed, str(report)


def test_rounding_is_no_excuse_for_a_leak():
    class Leaks(Cancels):
        transductive = False

        def predict(self, episodes):
            return super().predict(episodes) + CentresOnQueries().predict(episodes)

    assert list(failures(Leaks)) == ["inductive"]


def test_later_checks_are_blocked_by_a_basic_failure():
    report = check(Transposed)
    assert not report.passed
    assert {(each.status, each.detail) for each in report.outcomes[3:]} == {("blocked", "needs 'shape'")}


def test_checking_changes_neither_the_method_nor_the_generators():
    method, state = Remembers(), torch.get_rng_state()
    assert check(method) == check(method)
    assert not hasattr(method, "last")
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_checks_run_on_a_gpu():
    assert check(Classifies, device="cuda").passed
    assert [each.check for each in check(BatchNormInTraining, device="cuda").failures] == ["inductive"]


def test_a_fixed_tolerance_would_fail_an_honest_method(monkeypatch):
    monkeypatch.setattr("fsbench.checks.agreement.SHAKE_MARGIN", 0)
    assert "query order" in failures(Cancels)
