import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fsbench.statistics.student import Variance, holm, welch_sum

quick = settings(max_examples=25, derandomize=True, deadline=None)


@quick
@given(sizes=st.tuples(st.integers(2, 30), st.integers(2, 30)), spread=st.floats(0.01, 100))
def test_a_sum_of_two_variances_gives_welchs_test(sizes, spread):
    rng = np.random.default_rng(0)
    samples = rng.normal(1, 1, sizes[0]), rng.normal(0, spread, sizes[1])
    variance = welch_sum([Variance(sample.var(ddof=1) / len(sample), len(sample) - 1) for sample in samples])
    gap = samples[0].mean() - samples[1].mean()
    expected = stats.ttest_ind(*samples, equal_var=False)
    assert variance.freedom == pytest.approx(expected.df)
    assert variance.p_value(gap) == pytest.approx(expected.pvalue)
    assert variance.half_width() == pytest.approx(expected.confidence_interval().high - gap)


@pytest.mark.parametrize(
    ("p_values", "rejected"),
    [
        ([0.01, 0.04, 0.03, 0.005], [True, False, False, True]),  # 0.03 > 0.05 / 2 stops it before 0.04
        ([0.04, 0.02, 0.01], [True, True, True]),  # Bonferroni would reject only the last
        ([0.03, 0.03], [False, False]),
        ([], []),
    ],
)
def test_holm_on_worked_examples(p_values, rejected):
    assert holm(np.array(p_values)).tolist() == rejected


@quick
@given(st.lists(st.floats(0, 0.1), min_size=1, max_size=12))
def test_holm_lies_between_bonferroni_and_no_correction(p_values):
    p_values = np.array(p_values)
    rejected = holm(p_values)
    assert rejected[p_values <= 0.05 / len(p_values)].all()
    assert not rejected[p_values > 0.05].any()


def test_the_guard_grows_with_the_tests_and_vanishes_for_one_test_or_a_known_variance():
    variance = Variance(np.array(2.0), np.inf)
    assert variance.guarded(1.0, tests=1).value == variance.guarded(0.0, tests=45).value == 2
    assert 2 < variance.guarded(1.0, tests=3).value < variance.guarded(1.0, tests=45).value
