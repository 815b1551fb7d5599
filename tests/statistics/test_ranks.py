import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fsbench.statistics import Covariance, Entry, Estimates, compare, standings


def independent(means, variance=0.0, **options):
    return Estimates(np.array(means, dtype=float), Covariance(variance * np.eye(len(means))), **options)


def untrained(count):
    return [Entry([row]) for row in range(count)]


def ranks(estimates, entries):
    return [standing.rank for standing in standings(estimates, entries)]


def test_a_rank_is_one_plus_the_entries_that_beat_it():
    # Differences have a standard error of 1. Neighbours can't be told apart, but the ends of the chain can.
    assert ranks(independent([18, 20, 0, 16], variance=0.5), untrained(4)) == [1, 1, 4, 2]


def test_a_planned_comparison_is_not_corrected_but_ranks_are():
    estimates = independent([2.2, 0, 1, 1], variance=0.5)
    difference = compare(estimates, untrained(4), 0, 1)
    assert difference.significant
    assert (difference.mean, difference.ci_total) == pytest.approx((2.2, 1.96), abs=1e-3)
    assert difference.p_value == pytest.approx(2 * stats.norm.sf(2.2))
    assert ranks(estimates, untrained(4)) == [1, 1, 1, 1]
    assert ranks(estimates, untrained(2)) == [1, 2]


def test_groups_have_their_own_ranks_and_leaders():
    entries = [Entry([row], group=group) for row, group in enumerate(["inductive", "transductive"] * 2)]
    board = standings(independent([50, 70, 60, 65], variance=0.01), entries)
    assert [(row.rank, row.leader, row.gap.mean) for row in board] == [(2, 2, -10), (1, 1, 0), (1, 2, 0), (2, 1, -5)]


def test_noise_that_two_entries_share_cancels_in_their_difference():
    estimates = independent([1, 0], variance=0.01, images=Covariance(np.full((2, 2), 100.0)))
    first, second = standings(estimates, untrained(2))
    assert first.ci_total > 19
    assert (second.rank, second.gap.ci_total) == (2, pytest.approx(1.96 * 0.02**0.5, abs=1e-3))


@pytest.mark.parametrize(("images", "uncertainty", "total"), [(3, 0, 4), (-3, 0, 1), (-3, 10, 10), (11, 10, 12)])
def test_a_total_is_never_below_the_usual_variance_or_the_floor(images, uncertainty, total):
    estimates = independent([0], variance=1, images=Covariance(np.array([[images]])), uncertainty=uncertainty)
    assert standings(estimates, untrained(1))[0].ci_total == pytest.approx(1.96 * total**0.5, rel=1e-4)


def test_a_difference_has_the_lower_floor():
    estimates = independent([0, 1], variance=0.5, images=Covariance(np.zeros((2, 2))), uncertainty=10)
    assert compare(estimates, untrained(2), 0, 1).ci_total == pytest.approx(1.96 * 7**0.5, rel=1e-4)


def test_ranks_keep_equal_entries_together_when_their_variances_are_noisy():
    rng = np.random.default_rng(0)
    apart = 0
    for _ in range(300):
        error = rng.normal(0, 4, (10, 10))
        images = Covariance(7 * np.eye(10) + (error + error.T) / 2)
        estimates = independent(rng.normal(0, 8**0.5, 10), variance=1, images=images, uncertainty=4)
        apart += max(ranks(estimates, untrained(10))) > 1
    assert apart / 300 < 0.08


def test_an_entrys_own_seeds_give_its_t_interval():
    means = [60, 61, 63, 50]
    several, single = standings(independent(means), [Entry([0, 1, 2], "abc"), Entry([3], "d")])
    assert several.ci_total == pytest.approx(stats.ttest_1samp(means[:3], 0).confidence_interval().high - several.mean)
    assert single.ci_total == 0


@pytest.mark.parametrize("networks", [("abc", "defg"), ((), ()), ("aaa", "bbbb")])
def test_separately_trained_entries_get_the_pooled_t_test(networks):
    means = [60, 61, 63, 58, 59.5, 57, 60]
    entries = [Entry([0, 1, 2], networks[0]), Entry([3, 4, 5, 6], networks[1])]
    expected = stats.ttest_ind(means[:3], means[3:])
    assert compare(independent(means), entries, 0, 1).p_value == pytest.approx(expected.pvalue)


def test_entries_on_the_same_networks_get_the_paired_t_test():
    means = [60, 65, 70, 69, 58.8, 64.1]
    entries = [Entry([0, 1, 2], "abc"), Entry([3, 4, 5], "cab")]
    expected = stats.ttest_rel([60, 65, 70], [58.8, 64.1, 69])
    assert compare(independent(means), entries, 0, 1).p_value == pytest.approx(expected.pvalue)


def test_copies_of_an_entry_do_not_shrink_the_noise_of_another_pair():
    entries = [Entry([0, 1, 2], "abc"), *[Entry([3, 4, 5], "abc")] * 20]
    difference = compare(independent([60, 65, 70, 61, 63, 68]), entries, 0, 1)
    assert difference.ci_total > 1.96 * stats.sem([-1, 2, 2])


def test_one_seed_gets_the_variance_pooled_over_the_whole_board():
    estimates = independent([60, 62, 64, 71, 70, 69, 68])
    entries = [Entry([0, 1, 2], "abc", group="other"), Entry([3], "d"), Entry([4], "e"), Entry([5], "d"), Entry([6])]
    quantile = stats.t.ppf(0.975, 2)
    board = standings(estimates, entries)
    assert board[2].gap.ci_total == pytest.approx(quantile * (4 + 4) ** 0.5)
    assert board[3].gap.ci_total == 0  # the leader's very network
    assert board[4].gap.ci_total == pytest.approx(quantile * 4**0.5)  # not trained


def test_more_methods_on_the_same_networks_add_no_degrees_of_freedom():
    estimates = independent([60, 62, 64, 50])
    alone = [Entry([3]), Entry([0, 1, 2], "abc")]
    assert compare(estimates, alone + alone[1:] * 5, 0, 1).ci_total == pytest.approx(
        compare(estimates, alone, 0, 1).ci_total
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    networks=st.lists(st.sets(st.sampled_from("abcde"), max_size=3).map(sorted), min_size=1, max_size=6),
    seed=st.integers(0, 1000),
)
def test_any_board_is_ranked_whatever_the_order_of_its_entries(networks, seed):
    rng = np.random.default_rng(seed)
    entries = [Entry(range(3 * index, 3 * index + max(len(own), 1)), own) for index, own in enumerate(networks)]
    estimates = independent(rng.normal(0, 5, len(entries)).repeat(3) + rng.normal(size=3 * len(entries)), variance=0.1)
    board = standings(estimates, entries)
    assert board[board[0].leader].rank == 1
    assert all(row.gap.mean <= 0 <= row.gap.ci_total < np.inf and row.ci_total >= 0.99 * row.ci_usual for row in board)
    assert ranks(estimates, entries[::-1]) == [row.rank for row in reversed(board)]


def test_an_empty_board_and_a_malformed_entry():
    assert standings(independent([]), []) == []
    with pytest.raises(ValueError, match="one for each row"):
        Entry([0, 1], networks=["a"])
