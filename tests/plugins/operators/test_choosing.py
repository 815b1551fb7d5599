import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import recall_score

from design_samples import at_angles, classes_after, shown, whole
from fsbench import FsbenchError
from fsbench_plugins.operators.bins import Difficulty, Diversity
from fsbench_plugins.operators.budget import Budget
from fsbench_plugins.operators.choosing import Closest, Farthest, RandomClasses
from samples import blobs

seeds = st.integers(0, 1000)


def test_closest_serves_every_target_before_any_twice():
    images = shown(at_angles(5, 10, 60, 130, 200), targets=at_angles(0, 90))
    assert Closest(classes=4).choose(images) == [0, 2, 1, 3]
    assert Closest(classes=2).choose(images) == [0, 2]
    assert list(Farthest(classes=2).choose(images)) == [4, 3]


@given(seeds, st.integers(1, 20), st.integers(1, 6))
def test_closest_is_the_plain_loop(seed, count, targets):
    pool, test = np.split(np.random.default_rng(seed).normal(size=(20 + targets, 5)), [20])
    distances, chosen, waiting = cdist(pool, test, "cosine"), [], set()
    while len(chosen) < count:
        waiting = waiting or set(range(targets))
        _, label, target = min((distances[c, t], c, t) for c in range(20) if c not in chosen for t in waiting)
        chosen.append(label)
        waiting.remove(target)
    assert Closest(classes=count).choose(shown(pool, targets=test)) == chosen


def test_random_classes_are_whole_and_nested_and_follow_the_seed():
    def drawn(count, seed):
        return classes_after(RandomClasses(classes=count), np.ones((60, 2)), [3] * 20, seed=seed)

    assert all(rows == [rows[0], rows[0] + 1, rows[0] + 2] for rows in drawn(8, 0))
    assert all(rows in drawn(8, 0) for rows in drawn(4, 0)) and len(drawn(8, 0)) == 8
    assert drawn(4, 0) != drawn(4, 1)


def test_diversity_is_the_mean_cosine_distance_to_the_class_vector():
    assert shown([[1, 0], [0, 1]], [2]).diversity == pytest.approx([0.292893], abs=1e-5)
    features, _ = blobs(classes=1)
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    expected = cdist(features, units.mean(0, keepdims=True), "cosine").mean()
    assert shown(features, [30]).diversity == pytest.approx([expected], abs=1e-5)


def test_difficulty_is_the_error_rate_of_the_class_vectors():
    features, labels = blobs(classes=8, per_class=300, spread=3)  # More than one block.
    images = shown(features, [300] * 8)
    recalls = recall_score(labels, cdist(features, images.class_vectors, "cosine").argmin(1), average=None)
    assert Difficulty(classes=1, bin=1).measure(images) == pytest.approx(1 - recalls) and recalls.max() < 1


def fans(centres, widths, seed=0):
    """Classes of two images each, so that the width sets the diversity and the centre the closeness to 0 degrees."""
    angles = np.stack([centres - widths, centres + widths], axis=1).ravel()
    return shown(at_angles(*angles), [2] * len(centres), at_angles(0), seed)


def test_bins_are_equal_and_in_order_of_the_measure():
    widths = np.random.default_rng(0).permutation(23) + 1.0
    for number in range(5):
        chosen = Diversity(classes=4, bin=number + 1, bins=5).choose(fans(np.zeros(23), widths))
        assert sorted(widths[chosen]) == [4 * number + step for step in (1, 2, 3, 4)]


@pytest.mark.parametrize("count", [150, 1500], ids=["small pool", "large pool"])
def test_the_correction_evens_out_closeness(count):
    random = np.random.default_rng(0)
    widths = random.uniform(5, 40, count)
    centres = 20 + widths + random.uniform(0, 70, count)

    def ends(**options):
        return [Diversity(classes=12, bin=number, bins=3, **options).choose(fans(centres, widths)) for number in (1, 3)]

    least, most = ends()
    assert centres[most].mean() - centres[least].mean() > 10
    least, most = ends(match_closeness=True)
    assert abs(centres[most].mean() - centres[least].mean()) < 3
    assert widths[least].max() < widths[most].min() and len({*least, *most}) == 24


@given(seeds)
def test_the_band_is_that_of_the_plain_loop(seed):
    distances = np.random.default_rng(seed).uniform(0, 0.5, (4, 200)) + np.arange(4)[:, None] / 50
    low = high = min(sorted(own)[-6] for own in distances)
    while ((low < distances) & (distances < high)).sum(1).min() < 100:
        low -= 0.001
    assert Diversity(classes=64, bin=1, bins=4).band(distances)[:2] == pytest.approx((low, high))


def test_bins_that_share_no_closeness_are_refused():
    widths = np.arange(1.0, 21)
    with pytest.raises(FsbenchError, match="share no range"):
        Diversity(classes=2, bin=1, bins=2, match_closeness=True).choose(fans(4 * widths, widths))


@given(seeds, st.lists(st.integers(1, 12), min_size=1, max_size=10), st.integers(1, 10), st.integers(1, 60))
def test_a_budget_is_met_exactly_or_is_impossible(seed, sizes, count, budget):
    shares = [budget // count + (number < budget % count) for number in range(count)]
    largest = sorted(sizes, reverse=True)[:count]
    operator = Budget(images=budget, classes=count)
    if count > len(sizes) or not all(0 < share <= size for share, size in zip(shares, largest, strict=True)):
        with pytest.raises(FsbenchError):
            operator.outline(whole(sizes).layout)
        return
    found = classes_after(operator, np.ones((sum(sizes), 1)), sizes, seed=seed)
    origins = [set(np.arange(len(sizes)).repeat(sizes)[rows]) for rows in found]
    assert sorted(map(len, found), reverse=True) == shares
    assert all(len(own) == 1 for own in origins) and len(set().union(*origins)) == count


def test_a_budget_draws_classes_and_images_evenly():
    draws = [classes_after(Budget(images=7, classes=3), np.ones((24, 1)), [4] * 6, seed=seed) for seed in range(400)]
    shares = np.bincount([row for draw in draws for rows in draw for row in rows]) / 400
    assert shares == pytest.approx(np.full(24, 7 / 24), abs=0.08)
