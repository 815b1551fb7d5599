from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine
from sklearn.decomposition import PCA

from design_samples import at_angles, classes_after, whole
from fsbench_plugins.operators.relabelling import GroupClasses, Relabel, SplitClasses

FAN = at_angles(0, 5, 10, 15, 20, 25, 30, 90)
seeds = st.integers(0, 1000)


def unit_vectors(seed, count, dimensions):
    vectors = np.random.default_rng(seed).normal(size=(count, dimensions))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_splitting_is_balanced_where_k_means_is_not():
    assert classes_after(SplitClasses(parts=2), FAN, [8]) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert classes_after(SplitClasses(parts=4), FAN, [8]) == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert classes_after(SplitClasses(parts=2, by="kmeans"), FAN, [8]) == [[0, 1, 2, 3, 4, 5, 6], [7]]


def test_grouping_is_greedy_and_not_the_cheapest_matching():
    assert classes_after(GroupClasses(size=2), at_angles(0, 20, 30, 90)) == [[0, 3], [1, 2]]


@given(seeds, st.sampled_from([3, 50]))
def test_each_half_gets_a_fresh_principal_component(seed, dimensions):
    features, sets = unit_vectors(seed, 24, dimensions), [np.arange(24)]
    for _ in range(3):
        orders = [rows[PCA(1, svd_solver="full").fit_transform(features[rows])[:, 0].argsort()] for rows in sets]
        sets = [half for order in orders for half in np.split(order, 2)]
    assert classes_after(SplitClasses(parts=8), features, [24]) == sorted(sorted(rows.tolist()) for rows in sets)


@given(seeds)
def test_grouping_is_the_plain_loop(seed):
    features = unit_vectors(seed, 32, 4)
    groups = {(2 * label, 2 * label + 1): features[2 * label : 2 * label + 2].mean(0) for label in range(16)}
    for _ in range(2):
        free, groups = groups, {}
        while free:
            one, other = min(combinations(free, 2), key=lambda pair: cosine(free[pair[0]], free[pair[1]]))
            groups[one + other] = (free.pop(one) + free.pop(other)) / 2
    assert classes_after(GroupClasses(size=4), features, [2] * 16) == sorted(map(sorted, groups))


@given(
    seeds,
    st.lists(st.integers(8, 19), min_size=8, max_size=8),
    st.sampled_from([0.125, 0.25, 0.5, 1, 2, 4, 8]),
    st.sampled_from(["balanced", "kmeans", "random"]),
    st.sampled_from([1, 3, 1000]),
)
def test_no_image_is_lost_even_among_ties(seed, sizes, ratio, by, distinct):
    features = unit_vectors(seed, distinct, 6)[np.arange(sum(sizes)) % distinct]
    operator = Relabel(ratio=ratio, by=by)
    found = classes_after(operator, features, sizes, seed=seed)
    assert sorted(row for rows in found for row in rows) == list(range(sum(sizes)))
    origins = [set(np.arange(8).repeat(sizes)[rows]) for rows in found]
    assert sum(map(len, origins)) == max(8, len(found))  # Parts don't mix classes, and groups don't cut them.
    lengths, foreseen = (sorted(each)[::-1] for each in (map(len, found), operator.outline(whole(sizes).layout)))
    assert all(np.less_equal(lengths, foreseen[: len(lengths)]))
    if by != "kmeans":
        assert len(found) == 8 * ratio and all(len(own) == max(1, 1 / ratio) for own in origins)
        assert lengths == foreseen or ratio < 1


def test_k_means_groups_the_class_vectors():
    assert classes_after(GroupClasses(size=4, by="kmeans"), FAN) == [[0, 1, 2, 3, 4, 5, 6], [7]]


@pytest.mark.parametrize("options", [{"ratio": 3}, {"ratio": 0.4, "by": "random"}, {"ratio": 1e-320}])
def test_ratios_that_cant_be_met(options):
    with pytest.raises(ValueError, match=r"power of 2|whole number"):
        Relabel(**options)
