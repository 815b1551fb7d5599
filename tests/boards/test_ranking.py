"""What a board says about its rows."""

import re

import numpy as np
import pytest

from fsbench.boards.edition import fresh_edition
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.errors import FsbenchError
from fsbench.records.record import Record, Trial, Used
from fsbench.records.scores import PackedScores
from fsbench.statistics import Entry, estimate_episodes, standings
from made_records import Maker, layout, training


@pytest.fixture
def maker(tmp_path):
    return Maker(tmp_path)


def rows(maker):
    return {row["label"]: row for row in fresh_edition(maker.shelf).rows}


def page(maker):
    return fresh_edition(maker.shelf).files["toy.md"].replace("\N{NO-BREAK SPACE}", " ")


def test_figures_are_those_of_the_scores_in_percent(maker):
    found = rows(maker.add("a", 0.6).add("b", 0.5))
    a, b = (maker.scores(level, maker.path(label).stem) for label, level in [("a", 0.6), ("b", 0.5)])
    draws = EpisodeProtocol(episodes=200).draws(layout().sizes)
    _, standing = standings(estimate_episodes([a, b], layout().sizes, draws), [Entry([0]), Entry([1])])
    expected = {
        "mean": b.mean(),
        "ci_episodes": 1.96 * b.std(ddof=1) / 200**0.5,
        "ci_total": standing.ci_total,
        "gap": (b - a).mean(),
        "gap_ci": standing.gap.ci_total,
    }
    assert {key: found["b"][key] / 100 for key in expected} == pytest.approx(expected, abs=1e-8)


def test_entries_that_cannot_be_told_apart_share_a_rank_and_are_bold(maker):
    maker.add("a", 0.6).add("b", 0.6).add("c", 0.5)
    assert [row["rank"] for row in rows(maker).values()] == [1, 1, 3]
    assert fresh_edition(maker.shelf).files["toy.tex"].count(r"\textbf") == 2
    assert page(maker).count("| **1** |") == 2


@pytest.mark.parametrize(
    ("difference", "title"),
    [
        ({"transductive": True}, "Transductive"),
        ({"pretrained_on": ["imagenet"]}, "Inductive, with outside pretraining"),
        (
            {"training": [training(dataset=Used(name="other", package="tests", parameters={}))]},
            "Inductive, with outside pretraining",
        ),
        ({"on": layout("a" * 32)}, "Inductive (data aaaaaaaaaaaa)"),
        ({"protocol_version": 0}, "Inductive (protocol version 0)"),
        ({"parameters": {"seed": 1}}, "Inductive (seed 1)"),
    ],
)
def test_unlike_rows_are_ranked_apart(maker, difference, title):
    found = rows(maker.add("plain", 0.5).add("other", 0.9, **difference))
    assert (found["plain"]["rank"], found["plain"]["gap"], found["other"]["gap"]) == (1, 0, 0)
    assert found["other"]["group"] == title != found["plain"]["group"]
    assert f"### {title}\n" in page(maker)


def test_a_default_that_is_spelled_out_is_the_same_test(maker):
    assert rows(maker.add("a", 0.5).add("b", 0.9, parameters={"queries": 15}))["a"]["rank"] == 2


def test_seeds_on_other_data_are_not_averaged_in(maker):
    maker.add("a", 0.5, seeds=(0, 1)).add("a", 0.9, seeds=(0, 1), run=[1], on=layout("a" * 32))
    found = fresh_edition(maker.shelf).rows
    assert sorted((round(row["mean"], -1), row["notes"]) for row in found) == [
        (m, "only 1 of 2 seeds") for m in (50, 90)
    ]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"on": layout(size=16)}, "Use at most 11 queries"),
        ({"protocol_version": 0}, "made with version 0"),
        ({"protocol": Used(name="absent", package="gone", parameters={})}, "can't be loaded"),
    ],
)
def test_without_a_sound_total_there_is_none_and_no_rank_but_a_reason(maker, options, reason):
    row = rows(maker.add("a", **options))["a"]
    assert row["ci_total"] is row["rank"] is None and row["ci_episodes"] > 0
    assert reason in row["no_total_reason"] and reason in page(maker) and reason in fresh_edition(maker.shelf).terminal


def test_one_seed_and_missing_seeds_are_marked(maker):
    maker.add("one", trained=True).add("two", seeds=(0, 1, 2), run=(0, 2), trained=True).add("untrained")
    text = page(maker)
    assert "| one † |" in text and "| untrained |" in text and "| two<br><sub>only 2 of 3 seeds</sub> |" in text


def test_an_entry_without_a_record_is_shown_as_not_run(maker):
    edition = fresh_edition(maker.add("a").add("absent", run=()).shelf)
    assert "**Not run:** [absent]" in edition.files["toy.md"] and "absent & not run" in edition.files["toy.tex"]
    assert "not run" in edition.terminal and "1 of 2 entries" in edition.summary["remark"]


def test_a_board_with_no_records_at_all_is_still_built(tmp_path):
    edition = fresh_edition(Maker(tmp_path, shots=(1, 5)).add("absent", run=()).shelf)
    assert edition.rows == [] and edition.files["toy.md"].count("**Not run:**") == 2


def test_a_metric_that_a_record_lacks_is_not_run(tmp_path):
    maker = Maker(tmp_path, metrics=["accuracy", "top-k (k=2)"]).add("new")
    edition = fresh_edition(maker.add("old", scores={"accuracy": PackedScores.of(np.full(200, 0.5))}).shelf)
    assert [row["metric"] for row in edition.rows] == ["accuracy", "top-2", "accuracy"]
    assert "**Not run:** [old]" in edition.files["toy.md"].partition("<summary>Top-2")[2]


def test_the_page_has_the_split_the_notes_the_published_figure_and_the_trials(maker):
    tuning = [Trial(point={"method.steps": n}, score=n / 100, chosen=n == 50) for n in (10, 50)]
    maker.add("a", notes=["not centred"], tuning=tuning, listed={"note": "short", "published": {"5-way 1-shot": 61.3}})
    text = page(maker)
    for part in (
        "toy (split=first)",
        "<sub>not centred · short</sub>",
        ") | steps=50 |",
        "| 61.3 |",
        "| steps=10 | 10.00 |",
    ):
        assert part in text
    assert "| steps=50 | **50.00** |" in text


def test_what_tuning_chose_for_one_setting_is_shown_at_that_setting(tmp_path):
    maker = Maker(tmp_path, shots=(1, 5)).add("a").add("untuned")
    for setting, steps in ("5-way 1-shot", 10), ("5-way 5-shot", 50):
        method = Used(name="m", package="tests", parameters={"steps": steps})
        change = {"method": method, "tuning": [Trial(point={"method.steps": steps}, score=0.5, chosen=True)]}
        maker.shelf.add(Record.read(maker.path("a", setting)).model_copy(update=change), layout())
    text = page(maker)
    assert ") | steps=10 | steps=50 |\n\n" in text.partition("## Tuned parameters")[2]
    assert "**Tuned:** 1 of 2 entries" in text and "**Method:** m (steps=50), at 5-way 5-shot" in text


def test_each_seeds_score_is_shown(maker):
    means = [
        100 * maker.scores(0.6, row_id).mean() for row_id in maker.add("a", seeds=(0, 1)).shelf.listing().row_ids()
    ]
    assert f"**By seed, at 5-way 1-shot:** {means[0]:.2f}, {means[1]:.2f}\n" in page(maker)


def test_a_board_says_where_each_entry_was_run(maker):
    maker.add("a", provenance={"device": "cuda", "gpu": "Big GPU", "torch": "2.11"})
    maker.add("b", provenance={"device": "cpu", "torch": "2.14"})
    a, b = "Big GPU, torch 2.11", "cpu, torch 2.14"
    whole, *own = re.findall(r"Run on:\*\* (.*)", page(maker))
    assert set(whole.split("; ")) == {a, b} and own == [a, b]
    assert [row["device"] for row in rows(maker).values()] == ["Big GPU", "cpu"]


def test_a_record_s_precision_stays_text(maker):
    maker.add("a", backbone=Used(name="b", package="tests", parameters={}), precision="<b>")
    assert "features in &lt;b&gt;" in page(maker)


def test_a_grid_is_an_ablation_with_a_table_and_a_curve(maker):
    for steps in 10, 2:
        maker.add(f"m (steps={steps})", listed={"family": "m", "point": {"method.steps": steps}})
    assert "| steps | 5-way 1-shot |" in page(maker).partition("## Ablations")[2]
    plot = fresh_edition(maker.shelf).files["plots/toy/ablation-m-steps.svg"]
    assert plot.index(">2</text>") < plot.index(">10</text>")


@pytest.mark.parametrize("others", [0, 2])
def test_a_record_with_the_wrong_number_of_episodes_is_named(maker, others):
    for number in range(others):
        maker.add(f"whole {number}")
    maker.add("short", scores={"accuracy": PackedScores.of(np.linspace(0, 1, 150))})
    with pytest.raises(FsbenchError, match=maker.path("short").name):
        fresh_edition(maker.shelf)
