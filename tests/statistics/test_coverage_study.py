"""A small version of scripts/coverage_study. The limits allow for its fewer redraws."""

import importlib
import runpy
import sys
from pathlib import Path

import pytest

STUDY = Path(__file__).parents[2] / "scripts" / "coverage_study"


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(STUDY)
    yield importlib.import_module("measure")
    for module in STUDY.glob("[a-z]*.py"):
        sys.modules.pop(module.stem, None)


@pytest.mark.parametrize(
    "design",
    [
        {"class_sizes": [15, 20, 30, 60] * 2, "queries": 5},
        {"class_sizes": [20] * 8, "queries": 3, "kind": "uneven"},
        {"class_sizes": [12] * 24, "queries": 3, "kind": "rotated"},
        {"class_sizes": [20] * 8, "queries": 3, "seeds": 3},
    ],
    ids=["unequal", "uneven", "rotated", "seeds"],
)
def test_the_total_interval_covers_where_the_usual_one_does_not(study, design):
    (found,) = study.measure_coverage(study.Design("small", shots=1, episodes=[600], **design), redraws=120, seed=0)
    assert found.total.min() >= 0.88
    assert found.width[:2].max() < 1.3
    assert found.usual[:2].max() < 0.75
    assert found.power >= 0.8


def test_equal_entries_share_a_rank_and_a_better_one_stands_out(study):
    (found,) = study.measure_ties(study.Design("small", [200] * 20, 1, 2, episodes=[200]), redraws=150, seed=0)
    assert found.ranked_apart <= 0.08
    assert found.power >= 0.8


def test_the_command_prints_a_row_for_each_design_and_episode_count(study, monkeypatch, capsys):
    designs = importlib.import_module("designs")
    small = study.Design("Variable", [40] * 8, 0, 2, episodes=(20, 40), kind="variable")
    for table in "COVERAGE", "LIMITS", "TIES":
        monkeypatch.setattr(designs, table, [small])
    retrieval, addition = map(importlib.import_module, ("retrieval", "addition"))
    monkeypatch.setattr(retrieval, "DESIGNS", [retrieval.Design("Variable", [3] * 8, ties=2)])
    monkeypatch.setattr(addition, "print_addition", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["coverage_study", "--redraws", "3"])
    runpy.run_path(str(STUDY / "__main__.py"), run_name="__main__")
    counts = [line.split(" | ")[1] for line in capsys.readouterr().out.splitlines() if line.startswith("| Variable")]
    assert counts[:-1] == ["20", "40"] * 3
    assert counts[-1].endswith("ranked apart")


def test_the_intervals_of_retrieval_cover(study):
    retrieval, tally = map(importlib.import_module, ("retrieval", "tally"))
    design = retrieval.Design("small", [3, 5, 8] * 5)
    for runs in retrieval.redraw(design, redraws=100, seed=0, names=["recall@1", "map@r"]).values():
        shares, widths = tally.coverage(runs, design.entries())
        assert shares.min() >= 0.88
        assert widths.max() < 1.8
