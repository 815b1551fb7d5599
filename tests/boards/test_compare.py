import numpy as np
import pytest

from fsbench.boards.publish import result_rows
from fsbench.records.scores import PackedScores
from fsbench.running.comparison import compare
from made_records import Maker, layout


@pytest.fixture
def maker(project):
    maker = Maker(project / "out", shots=(1, 5), metrics=["accuracy", "top-k (k=2)"])
    maker.add("good", 0.6).add("twin", 0.6).add("poor", 0.5).add("absent", run=())
    return maker.add("peeking", 0.7, transductive=True).add("elsewhere", on=layout("a" * 32))


def test_the_difference_is_the_boards_gap_in_either_order(maker):
    gap = next(row for row in result_rows(maker.shelf) if row["label"] == "poor")
    leader = next(row["label"] for row in result_rows(maker.shelf) if row["gap"] == 0)
    forth, back = compare("poor", leader, "out"), compare(leader, "poor", "out")
    assert list(forth["setting"]) == ["5-way 1-shot", "5-way 5-shot"]
    assert (forth["difference"][0], forth["ci_total"][0]) == (gap["gap"], gap["gap_ci"])
    assert list(back["difference"]) == list(-forth["difference"]) and {*forth["better"], *back["better"]} == {leader}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("poor", "'good' is better than 'poor'"),
        ("twin", "They can't be told apart."),
        ("peeking", "Only 'peeking' is transductive."),
        ("absent", "No verdict: 'absent' has no record."),
        ("elsewhere", "No verdict: they took different tests"),
    ],
)
def test_the_verdict_is_in_plain_words(maker, cli, other, words):
    result = cli("compare", "good", other, "out", "--setting", "5-way 5-shot", "--metric", "top-2")
    assert result.stdout.startswith("toy, 5-way 5-shot, top-2\n") and result.stdout.count(words) == 1


def test_the_bound_on_a_gap_is_rounded_up(project, cli):
    scores = {"accuracy": PackedScores.of(np.resize([0.4, 0.6], 200))}
    Maker(project / "out").add("a", scores=scores).add("b", scores=scores)
    assert "Any gap is under 0.01 points" in cli("compare", "a", "b", "out").stdout


def test_there_is_no_verdict_without_a_total(project, cli):
    Maker(project / "out").add("a", 0.9, on=layout(size=16)).add("b", on=layout(size=16))
    assert "No verdict. Episodes use 16 of the 16 images" in cli("compare", "a", "b", "out").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["god"], "Did you mean 'good'?"),
        (["poor"], "two different entries"),
        (["apart"], "no benchmark has both"),
        (["good", "--only", "toys"], "Did you mean 'toy'?"),
        (["good", "--setting", "9"], "no setting is called '9'"),
        (["good", "--metric", "top-3"], "Did you mean 'top-2'?"),
    ],
)
def test_a_wrong_name_gets_a_remedy(maker, cli, arguments, message):
    Maker(maker.shelf.out, "other").add("apart")
    result = cli("compare", "poor", arguments[0], "out", *arguments[1:])
    assert result.exit_code == 1 and message in result.stderr
