import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench.episodes.sampler import draw_episodes
from fsbench.errors import FsbenchError
from fsbench.statistics import Entry, estimate_episodes, standings, usage


def draw(sizes, numbers, ways=3, shots=1, queries=3):
    return draw_episodes(np.array(sizes), np.array(numbers), ways=ways, shots=shots, queries=queries, seed=0)


def noise(rows, episodes):
    return np.random.default_rng(0).normal(0.6, 0.1, (rows, episodes))


def image_variance_by_loops(scores, sizes, draws, families):
    """The formula of docs/statistics.md for one row, a term at a time."""
    residuals = scores - scores.mean()
    units = [(families[label], index) for label, size in enumerate(sizes) for index in range(size)]
    episodes = [
        (residuals[number], [*batch.support[row], *batch.queries[row]])
        for batch in draws
        for row, number in enumerate(batch.numbers)
    ]
    class_of_image = np.arange(len(sizes)).repeat(sizes)
    variance = 0
    for family, size in dict(zip(families, sizes, strict=True)).items():
        totals, own, taken = np.zeros(size), 0, []
        for residual, images in episodes:
            images = [image for image in images if units[image][0] == family]
            uses = np.bincount([units[image][1] for image in images], minlength=size)
            totals += residual * uses
            own += residual**2 * ((uses - uses.mean()) ** 2).sum()
            taken += Counter(class_of_image[images]).values()
        typical = np.average(taken, weights=taken) if taken else 0
        variance += (((totals - totals.mean()) ** 2).sum() - own) * (size - 1) / size * (size / (size - typical)) ** 2
    return variance / (len(scores) * (len(scores) - 1))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    family_sizes=st.lists(st.integers(10, 30), min_size=4, max_size=6),
    rotations=st.sampled_from([1, 4]),
    shapes=st.lists(st.tuples(st.integers(2, 4), st.integers(1, 4), st.integers(2, 4)), min_size=1, max_size=3),
    dropped_queries=st.integers(0, 3),
)
def test_the_covariance_gives_the_formula_for_rows_and_differences(family_sizes, rotations, shapes, dropped_queries):
    sizes, families = family_sizes * rotations, list(range(0, -len(family_sizes), -1)) * rotations
    draws = [draw(sizes, range(turn, 30, len(shapes)), *shape) for turn, shape in enumerate(shapes)]
    # Queries are shuffled, so dropping some leaves the classes with uneven counts.
    draws = [
        replace(batch, queries=batch.queries[:, dropped_queries:], query_labels=batch.query_labels[:, dropped_queries:])
        for batch in draws
    ]
    scores = noise(2, 30)
    estimates = estimate_episodes(scores, sizes, iter(draws), families)
    for contrast in np.array([[1, 0], [0, 1], [1, -1]]):
        row = contrast @ scores
        assert contrast @ estimates.usual.matrix @ contrast == pytest.approx(row.var(ddof=1) / 30)
        expected = image_variance_by_loops(row, sizes, draws, families)
        assert contrast @ estimates.images.matrix @ contrast == pytest.approx(expected)


@pytest.mark.parametrize("chunk", [5, 100, 10_000])
def test_batches_and_their_order_make_no_difference(chunk, monkeypatch):
    sizes, scores = [12, 20, 15, 40], noise(3, 50)
    whole = estimate_episodes(scores, sizes, [draw(sizes, range(50))])
    monkeypatch.setattr(usage, "CHUNK", chunk)
    batches = np.split(np.random.default_rng(0).permutation(50), [1, 2, 30])
    pieces = estimate_episodes(scores, sizes, (draw(sizes, numbers) for numbers in batches))
    np.testing.assert_allclose(pieces.images.matrix, whole.images.matrix)
    np.testing.assert_array_equal(scores, noise(3, 50))


def test_the_uncertainty_is_how_much_the_estimate_varies_on_pure_noise():
    sizes = [20, 30, 40, 50, 200]
    estimates = estimate_episodes(noise(400, 300), sizes, [draw(sizes, range(300), queries=8)])
    ratios = np.diag(estimates.images.matrix) / np.diag(estimates.usual.matrix)
    assert ratios.std() == pytest.approx(estimates.uncertainty, rel=0.15)
    assert abs(ratios.mean()) < 0.15 * estimates.uncertainty


@pytest.mark.parametrize("sizes", [[20] * 10, [20] + [600] * 9])
def test_crowded_classes_get_no_total_and_advice_that_is_just_enough(sizes):
    def estimates(queries):
        return estimate_episodes(noise(2, 200), sizes, [draw(sizes, range(200), shots=5, queries=queries)])

    crowded = estimates(15)
    assert "20 of the 20 images" in crowded.reason
    assert "at least 25 images" in crowded.reason
    for standing in standings(crowded, [Entry([0]), Entry([1])]):
        assert standing.ci_usual > 0
        assert standing.ci_total is standing.rank is standing.gap.ci_total is None
        assert not standing.gap.significant
    advised = int(re.search(r"at most (\d+) queries", crowded.reason)[1])
    assert estimates(advised).reason is None
    assert estimates(advised + 1).reason is not None


def test_too_many_shots_are_named_when_no_query_count_would_do():
    sizes = [10] * 4
    assert "fewer shots" in estimate_episodes(noise(1, 20), sizes, [draw(sizes, range(20), shots=8, queries=2)]).reason


def test_the_other_classes_stand_in_for_a_crowded_one_that_matters_little():
    sizes = [4] + [8] * 49
    draws = [draw(sizes, range(2000))]
    # Each image adds its own effect to the score, so the true variance is known.
    uses = np.hstack([draws[0].support, draws[0].queries])
    effects = np.random.default_rng(0).normal(size=(100, sum(sizes)))
    estimates = estimate_episodes(effects[:, uses].sum(axis=2), sizes, draws)
    truth = ((np.bincount(uses.ravel()) / 2000) ** 2).sum()
    assert np.diag(estimates.images.matrix).mean() == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("episodes", [1, 2, 9, 10, 100])
def test_few_episodes(episodes):
    sizes, scores = [30] * 5, noise(1, episodes)
    estimates = estimate_episodes(scores, sizes, [draw(sizes, range(episodes))])
    (standing,) = standings(estimates, [Entry([0])])
    assert standing.mean == pytest.approx(scores.mean())
    as_papers_print = 1.96 * scores.std(ddof=1) / episodes**0.5 if episodes > 1 else None
    assert standing.ci_usual == pytest.approx(as_papers_print)
    if episodes < 10:
        assert standing.ci_total is standing.rank is None
        assert "at least 10 episodes" in estimates.reason
    else:
        assert standing.ci_total > standing.ci_usual


def test_perfect_scores_tie_and_are_not_known_exactly():
    sizes = [20] * 5
    estimates = estimate_episodes(np.full((2, 500), 100), sizes, [draw(sizes, range(500))])
    for standing in standings(estimates, [Entry([0]), Entry([1])]):
        assert (standing.rank, standing.ci_usual, standing.gap.p_value) == (1, 0, 1)
        assert standing.ci_total == pytest.approx(100 * 3 / sum(sizes))


def test_identical_scores_tie_however_their_means_are_rounded():
    sizes = [20] * 5
    estimates = estimate_episodes(noise(1, 100).repeat(11, axis=0), sizes, [draw(sizes, range(100))])
    board = standings(estimates, [Entry([0]), Entry([1, 2, 3], "abc"), Entry(range(4, 11), range(7))])
    assert [(standing.rank, standing.gap.mean) for standing in board] == [(1, 0)] * 3


def test_bad_input_is_refused():
    sizes = [10, 10, 12]
    with pytest.raises(FsbenchError, match="not finite"):
        estimate_episodes([[np.nan] * 10], sizes, [draw(sizes, range(10))])
    with pytest.raises(ValueError, match="exactly once"):
        estimate_episodes(noise(1, 10), sizes, [draw(sizes, [0, *range(9)])])
    with pytest.raises(ValueError, match="same number of images"):
        estimate_episodes(noise(1, 10), sizes, [draw(sizes, range(10))], families=[0, 1, 1])
