import hashlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fsbench import FsbenchError, Layout
from fsbench.episodes import protocol, variable
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.sampler import Purpose, random_bits, stream
from fsbench.episodes.uneven import dirichlet, query_counts
from fsbench.episodes.variable import VariableEpisodes

SIZES = (20, 31, 25, 40, 22, 600, 28)
KINDS = {
    "even": lambda **options: EpisodeProtocol(ways=3, shots=2, queries=4, **options),
    "uneven": lambda **options: EpisodeProtocol(ways=3, shots=2, queries=9, dirichlet=2, **options),
    "variable": lambda **options: VariableEpisodes(min_ways=2, max_support=60, **options),
}
PARTS = ("classes", "support", "support_labels", "queries", "query_labels")
SIGNIFICANT = 1e-3


def listed(setting, sizes=SIZES):
    """Each episode as plain lists, in order."""
    episodes = [
        (number, {part: getattr(draw, part)[row].tolist() for part in PARTS})
        for draw in setting.draws(sizes)
        for row, number in enumerate(draw.numbers.tolist())
    ]
    assert sorted(number for number, _ in episodes) == list(range(setting.episodes))
    return [episode for _, episode in sorted(episodes, key=lambda pair: pair[0])]


def counts(episodes, part):
    return [np.bincount(each[part], minlength=len(each["classes"])) for each in episodes]


def layout(*sizes):
    return Layout("", tuple(f"c{number}" for number in range(len(sizes))), sizes)


def streams(count):
    return stream(5, np.arange(count), Purpose.SHARES)


GOLDEN = {"even": "969268702d8b25b8", "uneven": "ca3428cefb1320f7", "variable": "b2b4f61a92ac9f5f"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_episodes_of_this_version_never_change(kind):
    """If this must change, raise SAMPLER_VERSION: records are read by drawing their episodes again."""
    setting = KINDS[kind](episodes=1000, seed=7)
    assert (setting.version, hashlib.sha256(repr(listed(setting)).encode()).hexdigest()[:16]) == (1, GOLDEN[kind])


def test_the_bits_are_splitmix64s():
    def splitmix64(state):
        while True:
            bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
            yield bits ^ bits >> 31

    reference = splitmix64(1234567)
    assert random_bits(np.array([1234567], np.uint64), 5)[:, 0].tolist() == [next(reference) for _ in range(5)]


@pytest.mark.parametrize("kind", KINDS)
@given(sizes=st.lists(st.integers(16, 90), min_size=3, max_size=9), seed=st.integers(0, 2**63 - 1))
def test_images_are_distinct_and_of_their_labels_class(kind, sizes, seed):
    class_of = np.arange(len(sizes)).repeat(sizes)
    for each in listed(KINDS[kind](episodes=12, seed=seed), sizes):
        images, labels = each["support"] + each["queries"], each["support_labels"] + each["query_labels"]
        assert len(set(images)) == len(images) and min(images) >= 0
        assert len(set(each["classes"])) == len(each["classes"])
        assert class_of[images].tolist() == [each["classes"][label] for label in labels]
        assert each["support_labels"] == sorted(each["support_labels"])
        assert set(each["support_labels"]) == set(range(len(each["classes"])))


@pytest.mark.parametrize("kind", KINDS)
def test_an_episode_depends_on_its_number_and_the_seed_alone(kind, monkeypatch):
    many = listed(KINDS[kind](episodes=300))
    assert listed(KINDS[kind](episodes=1)) == many[:1]
    assert not any(each in many for each in listed(KINDS[kind](episodes=50, seed=1)))
    monkeypatch.setattr(protocol, "IMAGES_PER_DRAW", 1)
    monkeypatch.setattr(variable, "IMAGES_PER_DRAW", 20)
    monkeypatch.setattr(variable, "EPISODES_PER_WINDOW", 37)
    assert listed(KINDS[kind](episodes=100)) == many[:100]


@pytest.mark.parametrize("kind", KINDS)
def test_classes_images_and_orders_are_uniform(kind):
    episodes = listed(KINDS[kind](episodes=3000), [30] * 5)
    three_way = [each for each in episodes if len(each["classes"]) == 3]
    samples = {
        "ordered pairs of classes": ([tuple(each["classes"][:2]) for each in episodes], 20),
        "a shot": ([each["support"][-1] for each in episodes], 150),
        "a query": ([each["queries"][0] for each in episodes], 150),
        "first label": ([each["query_labels"][0] for each in three_way], 3),
        "last label": ([each["query_labels"][-1] for each in three_way], 3),
    }
    for name, (values, possible) in samples.items():
        found = np.unique(values, axis=0, return_counts=True)[1]
        assert len(found) == possible and stats.chisquare(found).pvalue > SIGNIFICANT, name
    # Neighbours share a class no more often than any two queries do.
    near, far = (np.mean([each["query_labels"][0] == each["query_labels"][i] for each in episodes]) for i in (1, -1))
    assert near == pytest.approx(far, abs=0.04)


def test_tables_of_one_seed_share_what_they_can():
    one, five = (listed(EpisodeProtocol(shots=shots, queries=5, episodes=50)) for shots in (1, 5))
    uneven = listed(EpisodeProtocol(shots=5, queries=5, dirichlet=2, episodes=50))
    assert [each["queries"] for each in one] == [each["queries"] for each in five]
    assert [each["support"] for each in one] == [each["support"][::5] for each in five]
    assert [each["support"] for each in uneven] == [each["support"] for each in five]


@pytest.mark.parametrize("alpha", [0.1, 0.5, 1, 2, 50, 1e6])
def test_shares_follow_scipys_dirichlet(alpha):
    shares = dirichlet(streams(20_000), 5, alpha)
    reference = stats.dirichlet([alpha] * 5).rvs(20_000, random_state=0)
    assert stats.kstest(shares[:, 0], stats.beta(alpha, 4 * alpha).cdf).pvalue > SIGNIFICANT
    assert stats.ks_2samp(shares.max(1), reference.max(1)).pvalue > SIGNIFICANT


@given(st.integers(2, 300), st.integers(1, 40), st.sampled_from([0.001, 0.3, 2, 1e6]))
def test_counts_are_the_nearest_to_the_shares_that_keep_the_total(ways, queries, alpha):
    found = query_counts(streams(20), ways, queries, alpha)
    errors = found - dirichlet(streams(20), ways, alpha) * ways * queries
    assert (found.sum(1) == ways * queries).all() and found.min() >= 0
    assert (np.ptp(errors, axis=1) <= 1 + 1e-9).all()


def test_a_draw_that_does_not_fit_is_drawn_again_and_not_clipped():
    found = np.array(counts(listed(EpisodeProtocol(shots=5, dirichlet=2, episodes=4000), [35] * 6), "query_labels"))
    reference = np.round(75 * stats.dirichlet([2] * 5).rvs(40_000, random_state=0))
    reference = reference[(reference.sum(1) == 75) & (reference.max(1) <= 30)]
    assert found.max() == 30
    assert np.mean(found.max(1) == 30) == pytest.approx(np.mean(reference.max(1) == 30), abs=0.02)
    assert found.std() == pytest.approx(reference.std(), rel=0.02)


def test_variable_episodes_follow_a_plain_version_of_the_recipe():
    sizes, rng, reference = np.array([7, 30, 45, 60, 200, 600, 600, 90]), np.random.default_rng(0), []
    for _ in range(3000):
        own = rng.choice(sizes, rng.integers(5, 9), replace=False)
        queries, beta = min(10, min(own) // 2), 1 - rng.random()
        support = min(500, sum(np.ceil(beta * min(100, size - queries)) for size in own))
        weights = own * np.exp(rng.uniform(np.log(0.5), np.log(2), len(own)))
        shots = np.minimum(np.floor(weights / sum(weights) * (support - len(own))) + 1, own - queries)
        reference.append((len(own), queries, shots.sum(), shots[0], shots.max()))
    episodes = listed(VariableEpisodes(episodes=3000), sizes)
    shots, queries = counts(episodes, "support_labels"), counts(episodes, "query_labels")
    assert all(len(set(each)) == 1 for each in queries)
    found = [(len(s), q[0], s.sum(), s[0], s.max()) for s, q in zip(shots, queries, strict=True)]
    assert (stats.ks_2samp(found, reference).pvalue > SIGNIFICANT).all()


def test_variable_episodes_of_one_shape_share_a_batch():
    draws = list(VariableEpisodes(episodes=500, max_support=20).draws([40] * 6))
    assert len(draws) == len({(draw.support.shape[1], draw.queries.shape[1]) for draw in draws}) < 30


def test_two_images_a_class_are_enough_for_variable_episodes():
    episodes = listed(VariableEpisodes(episodes=100), [2] * 5)
    assert {(len(each["support"]), len(each["queries"])) for each in episodes} == {(5, 5)}


def test_lists_give_a_table_each():
    settings = EpisodeProtocol(shots=[1, 5], dirichlet=["even", 2, 2.0, 0.5]).settings()
    endings = "", " Dirichlet(2)", " Dirichlet(0.5)"
    assert [each.title() for each in settings] == [f"5-way {k}-shot{end}" for end in endings for k in (1, 5)]


@pytest.mark.parametrize("value", [0, -1, True, "uneven", [], float("inf")])
def test_a_bad_dirichlet_is_refused(value):
    with pytest.raises(ValueError, match="dirichlet"):
        EpisodeProtocol(dirichlet=value)


@pytest.mark.parametrize(
    ("setting", "sizes", "words"),
    [
        (EpisodeProtocol(), [30] * 4, "need 5 classes, and there are 4"),
        (EpisodeProtocol(shots=5), [30, 12, 30, 30, 30], "'c1' has 12 images.*`queries` to 7 or less"),
        (EpisodeProtocol(shots=5, dirichlet=2), [5] * 5, "Lower `shots` and `queries`"),
        (EpisodeProtocol(shots=5, dirichlet=2), [20] * 9, "over 90% of the draws.*`queries` to 10 or less"),
        (EpisodeProtocol(shots=5, queries=1, dirichlet=0.1), [6] * 5, "over 90% of the draws.*Lower `shots`"),
        (EpisodeProtocol(ways=200, shots=10_000), [10] * 200, "1,000,000 images"),
        (VariableEpisodes(), [30] * 4, "Lower `min_ways`"),
        (VariableEpisodes(), [30, 30, 1, 30, 30], "'c2' has 1 image"),
        (VariableEpisodes(max_support=6), [30] * 7, "`max_support` is 6"),
    ],
)
def test_an_impossible_setting_is_refused(setting, sizes, words):
    with pytest.raises(FsbenchError, match=words):
        setting.check(layout(*sizes))


def test_the_remedy_for_small_classes_works():
    setting = EpisodeProtocol(shots=5, queries=10, dirichlet=2, episodes=500)
    setting.check(layout(*[20] * 9))
    assert np.max(counts(listed(setting, [20] * 9), "query_labels")) == 15


def test_protocols_give_estimates_without_torch():
    code = """
import sys, numpy
from pathlib import Path
from fsbench import Layout
from fsbench.episodes import imported, protocol, variable
scores, layout = numpy.random.default_rng(0).random((2, 50)), Layout("", tuple("abcde"), (600,) * 5)
for kind in protocol.EpisodeProtocol, variable.VariableEpisodes:
    assert kind.restored({"episodes": 50}, Path()).estimates(scores, layout).images
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
