import numpy as np
import pytest

from fsbench.records.record import DesignStep, Trial, Used
from fsbench.records.scores import PackedScores
from fsbench.submissions.agreement import Comparison
from made_records import Maker


@pytest.fixture
def runs(tmp_path):
    """Makes the records of three training seeds, each with a chosen level, on the same episodes."""
    maker = Maker(tmp_path).add("a", seeds=(0, 1, 2), trained=True)
    records = [maker.shelf.record(row_id) for row_id in maker.shelf.listing().row_ids()]
    difficulty = np.resize([-0.1, 0.1], 200)

    def make(*levels):
        scores = ({"accuracy": PackedScores.of(level + difficulty)} for level in levels)
        return {r.id: r.model_copy(update={"scores": own}) for r, own in zip(records, scores, strict=True)}

    return make


def test_seeds_that_spread_widen_the_tolerance(runs):
    comparison = Comparison.of(runs(0.62, 0.62, 0.62), runs(0.59, 0.60, 0.61), 0.5)
    assert comparison.agreements[0].tolerance == pytest.approx(3 * 1.0 * (2 / 3) ** 0.5)
    assert comparison.problems == []


def test_the_submitter_s_own_spread_widens_nothing(runs):
    comparison = Comparison.of(runs(0.52, 0.62, 0.72), runs(0.60, 0.60, 0.60), 0.5)
    assert "The gap is 2.00 points, and 0.50 are allowed" in comparison.problems[0]


def frozen(runs, level, **changes):
    row_id, record = next(iter(runs(level, level, level).items()))
    return {row_id: record.model_copy(update={"training": [], "network": None, **changes})}


def tuned(runs, level, winner, lead, **changes):
    trials = [Trial(point={"method.k": k}, score=0.5 + lead * (k == winner), chosen=k == winner) for k in (1, 2)]
    method = Used(name="m", package="tests", parameters={"k": winner})
    return frozen(runs, level, **{"tuning": trials, "method": method, **changes})


@pytest.mark.parametrize(
    ("precision", "level", "passes"), [("float32", 0.601, False), ("bf16", 0.601, True), ("bf16", 0.604, False)]
)
def test_bf16_features_may_differ_a_little_between_devices(runs, precision, level, passes):
    claimed, measured = (frozen(runs, each, precision=precision) for each in (level, 0.6))
    assert (Comparison.of(claimed, measured, 0.5).problems == []) == passes


@pytest.mark.parametrize(
    ("precision", "lead", "passes"),
    [("float32", 0.0001, True), ("float32", 0.001, False), ("bf16", 0.001, True), ("bf16", 0.01, False)],
)
def test_another_point_may_win_tuning_only_after_a_near_tie(runs, precision, lead, passes):
    claimed, measured = (tuned(runs, *each, lead, precision=precision) for each in [(0.604, 1), (0.6, 2)])
    assert (Comparison.of(claimed, measured, 0.5).problems == []) == passes


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_a_near_tie_loosens_nothing_if_the_same_point_wins(runs, precision):
    measured = tuned(runs, 0.6, 2, 0.0001, precision=precision)
    edited = {"method": Used(name="m", package="tests", parameters={"k": 3})}
    for level, changes, problem in (0.604, {}, "The gap is 0.40"), (0.6, edited, "for the method"):
        claimed = tuned(runs, level, 2, 0.0001, precision=precision, **changes)
        assert problem in "".join(Comparison.of(claimed, measured, 0.5).problems)


@pytest.mark.parametrize(("winner", "trained"), [(1, False), (1, True), (2, True)])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_parameter_that_is_not_tuned_must_agree_whichever_point_wins(runs, winner, trained, is_edited):
    training = next(iter(runs(0.6, 0.6, 0.6).values())).training if trained else []

    def run(k, power):
        method = Used(name="m", package="tests", parameters={"k": k, "power": power})
        return tuned(runs, 0.6, k, 0.0001, method=method, training=training)

    problems = Comparison.of(run(winner, 9 if is_edited else 1), run(2, 1), 0.5).problems
    assert ["for the method" in problem for problem in problems] == [True] * is_edited


@pytest.mark.parametrize(("note", "passes"), [("tuning failed at (train.lr=10)", True), ("the best method", False)])
def test_a_losing_point_may_diverge_in_just_one_of_the_trainings(runs, note, passes):
    training = next(iter(runs(0.6, 0.6, 0.6).values())).training
    claimed, measured = (tuned(runs, 0.6, 2, 0.1, training=training, notes=notes) for notes in ([note], []))
    assert (Comparison.of(claimed, measured, 0.5).problems == []) == passes


@pytest.mark.parametrize(("operator", "passes"), [("split", True), ("group", False)])
def test_the_operators_of_a_design_must_agree_when_another_recipe_wins(runs, operator, passes):
    training = next(iter(runs(0.6, 0.6, 0.6).values())).training[0]

    def run(parts, name):
        trials = [Trial(point={"train.design.0.parts": n}, score=0.5, chosen=n == parts) for n in (2, 4)]
        used = Used(name=name, package="tests", parameters={"parts": parts})
        left = {"classes": 8, "images": 80, "left_out": 0, "names": [], "fingerprint": ""}
        step = DesignStep(operator=used, reference=None, uses_test_classes=False, **left)
        return frozen(runs, 0.6, tuning=trials, training=[training.model_copy(update={"design": [step]})])

    assert (Comparison.of(run(2, operator), run(4, "split"), 0.5).problems == []) == passes
