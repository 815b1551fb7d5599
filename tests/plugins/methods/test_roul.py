import pytest
import torch
from sklearn.decomposition import PCA
from torch.nn.functional import normalize

from fsbench_plugins.methods.multi_similarity import MultiSimilarity
from fsbench_plugins.methods.parts import orders
from fsbench_plugins.methods.roul import ROUL

ORDERS = orders.orders_of(torch.tensor([0.0, 1, 2]))
BASELINE = {"roc_weight": 0, "moc_weight": 0, "order_weight": 0}


def attached(method):
    torch.manual_seed(0)
    method.attach(None, method.build_head((12,), 0))
    return method


def test_the_orders_of_tiers():
    expected = [[0, 1, 1, 1], [-1, 0, 1, 1], [-1, -1, 0, 0], [-1, -1, 0, 0]]
    assert orders.orders_of(torch.tensor([0, 1, 2, 2])).tolist() == expected


@pytest.mark.parametrize(
    ("distances", "predicted", "expected"),
    [
        ((0.2, 0.5, 1), ORDERS, (0.316088, 0, 0)),
        ((0.2, 0.5, 1), ORDERS / 2, (0.158044, 0.041760, 0.166667)),
        ((1, 0.5, 0.2), ORDERS, (0.351668, 0.167038, 0)),
    ],
)
def test_the_three_order_losses(distances, predicted, expected):
    distances = torch.tensor(distances)
    found = (
        orders.relative_order_loss(predicted, distances, 0.1),
        orders.metric_order_loss(predicted, distances),
        orders.order_loss(predicted, ORDERS),
    )
    assert list(map(float, found)) == pytest.approx(expected, abs=1e-5)


def test_each_consistency_loss_moves_one_side_towards_the_other():
    distances, predicted = torch.tensor([1, 0.5, 0.2], requires_grad=True), (ORDERS / 2).requires_grad_()
    orders.relative_order_loss(predicted, distances, 0.1).backward()
    assert predicted.grad is None
    assert distances.grad[0] > 0 > distances.grad[2]
    distances.grad = None
    orders.metric_order_loss(predicted, distances).backward()
    assert distances.grad is None
    assert predicted.grad[2, 0] < 0


def test_multi_similarity_of_one_anchor():
    angles = torch.tensor([1, 0.6, 0.55]).acos()
    points = torch.stack([angles.cos(), angles.sin()], dim=1)
    losses = MultiSimilarity().multi_similarity(points, torch.tensor([0, 0, 1]))
    assert float(losses[0]) == pytest.approx(0.352243, abs=1e-5)
    assert losses[2] == 0  # It has no positive.


def test_multi_similarity_equals_that_of_pytorch_metric_learning():
    losses, miners = (pytest.importorskip(f"pytorch_metric_learning.{name}") for name in ("losses", "miners"))
    torch.manual_seed(0)
    points, labels = normalize(torch.randn(40, 4)), torch.arange(40) % 8
    pairs = miners.MultiSimilarityMiner(0.1)(points, labels)
    expected = losses.MultiSimilarityLoss(alpha=2, beta=40, base=0.5)(points, labels, pairs)
    assert MultiSimilarity().multi_similarity(points, labels).mean() == pytest.approx(float(expected), abs=1e-6)


def test_the_order_network_is_antisymmetric():
    predicted = orders.OrderNetwork(6, 8)(torch.randn(3, 6), torch.randn(3, 5, 6))
    assert predicted.abs().max() > 0
    assert torch.equal(predicted, -predicted.mT)


def test_a_group_holds_its_tiers_and_an_anchor_alone_in_its_cluster_is_skipped():
    labels = torch.tensor([0, 0, 1, 2, 2]).repeat(2)
    anchors, groups, tiers = ROUL().groups(labels)
    assert anchors.tolist() == [0, 1, 3, 4]
    assert tiers.tolist() == [0, 1, 1, 1, 2, 2, 2, 2]
    is_same_image, is_same_cluster = groups % 5 == anchors[:, None], labels[groups] == labels[anchors, None]
    assert (groups != anchors[:, None]).all()
    assert (2 - is_same_image.long() - is_same_cluster.long() == tiers).all()


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2]])
def test_a_batch_without_any_anchor_still_trains(labels):
    loss = attached(ROUL()).batch_loss(torch.randn(6, 12), torch.tensor(labels).repeat(2))
    loss.backward()
    assert loss.isfinite()


def test_a_batch_is_some_clusters_images_twice():
    features = torch.eye(12)[:6].repeat(10, 1)
    batches = list(attached(ROUL(clusters=6, batch_clusters=3, batch_images=4)).plan_epoch(lambda: features))
    assert len(batches) == 5
    for rows, targets in batches:
        assert torch.equal(rows[:12], rows[12:])
        assert len(rows.unique()) == 12
        assert torch.equal(targets[:, None] == targets, rows[:, None] % 6 == rows % 6)


def test_without_the_order_losses_it_is_multi_similarity_on_the_clusters():
    method, features, labels = attached(ROUL(**BASELINE)), torch.randn(20, 12), torch.arange(20) % 5
    assert list(method.head) == ["embedding"]
    expected = method.multi_similarity(method.retrieval_vectors(features), labels).mean()
    assert torch.equal(method.batch_loss(features, labels), expected)
    with pytest.raises(ValueError, match="need the order network"):
        ROUL(**BASELINE, refine=True)


@torch.no_grad()
def test_refinement_moves_a_query_towards_the_predicted_order():
    method, queries, neighbours = attached(ROUL(dim=8, refine=True)), torch.randn(30, 12), torch.randn(30, 8, 12)
    method.head["orders"].closeness[2].weight *= 30
    predicted, gallery = method.head["orders"](queries, neighbours), method.retrieval_vectors(neighbours)
    before, after = (
        orders.relative_order_loss(predicted, orders.distances(vectors, gallery), 0.1)
        for vectors in (method.retrieval_vectors(queries), method.refine_queries(queries, neighbours))
    )
    assert (after < before).all()


@pytest.mark.parametrize("dim", [4, 20])
def test_the_layer_starts_once_from_the_principal_axes(dim):
    features = 3 + torch.randn(200, 12, generator=torch.Generator().manual_seed(1)) * torch.arange(1.0, 13)
    method = attached(ROUL(dim=dim, clusters=3, whitening=1))
    list(method.plan_epoch(lambda: features))
    list(method.plan_epoch(lambda: features.flip(1)))
    found, expected = (
        method.head["embedding"](features).detach(),
        PCA(min(dim, 12), whiten=True).fit_transform(features),
    )
    assert normalize(found[:, :12]).abs().numpy() == pytest.approx(
        normalize(torch.tensor(expected)).abs().numpy(), abs=1e-3
    )
    assert not found[:, 12:].any()
