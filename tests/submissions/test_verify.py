"""What `fsbench verify` lets through, and what it catches."""

import shutil

import numpy as np
import pytest

from fsbench.records.attestation import Verdicts
from fsbench.records.record import Record
from submitting import ABOUT, edit, edit_scores, open_up

TRAINED = """
benchmarks:
  glyphs:
    dataset: glyphs
    protocol: {name: episodes, ways: 5, shots: 1, queries: 5, episodes: 300}
    entries: [{method: protonet, backbone: pixels}]
"""


def refusal(cli, name="digits/nearest"):
    result = cli("verify", name)
    assert result.exit_code == 1 and f"{name}: failed" in result.stdout
    return result.stdout


def test_an_honest_submission_passes_and_nothing_is_attested(cli, folder, project):
    result = cli("verify", folder, "--verdicts", "verdicts.json", "--summary", "summary.md")
    assert result.exit_code == 0
    (verdict,) = Verdicts.read(project / "verdicts.json").attestations
    (agreement,) = verdict.agreements
    assert (verdict.status, agreement.claimed, agreement.tolerance) == ("verified", agreement.measured, 0.05)
    assert f"| Inductive | nearest | {agreement.measured:.2f} ±" in (project / "summary.md").read_text()
    assert not (project / "leaderboard/attestations").exists()


@pytest.mark.parametrize(("points", "passes"), [(0.04, True), (-0.04, True), (0.06, False), (-0.06, False)])
def test_the_tolerance_on_given_weights(cli, record, points, passes):
    edit_scores(record, lambda scores: scores + points / 100)
    result = cli("verify", "digits/nearest")
    assert (result.exit_code == 0) == passes == ("The gap is 0.06 points" not in result.stdout)


def test_a_mean_that_is_typed_over(cli, record):
    edit(record, lambda content: content["scores"]["accuracy"].update(mean=0.99))
    assert "don't match their count and mean" in refusal(cli)


def test_other_episodes_with_the_very_same_mean(cli, record):
    edit_scores(record, np.random.default_rng(0).permutation)
    assert "not those of the official episodes" in refusal(cli)


def test_records_from_a_changed_suite(cli, submit, project):
    official = (project / "benchmarks.yaml").read_text()
    (project / "benchmarks.yaml").write_text(official.replace("episodes: 300", "episodes: 300, seed: 7"))
    assert submit("nearest").exit_code == 0
    (project / "benchmarks.yaml").write_text(official)
    assert "no record of this entry on the official protocol" in refusal(cli)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record["protocol"]["parameters"].update(queries=5), "`queries` is 5, and the benchmark has 15"),
        (lambda record: record["protocol"]["parameters"].pop("episodes"), "`episodes` is None"),
        (lambda record: record.update(protocol_version=0), "the protocol's version is 0"),
        (lambda record: record.update(fingerprint="0" * 32), "fingerprint of the test classes"),
        (lambda record: record.update(fingerprint="../../x"), "not the record of this place"),
        (lambda record: record["method"]["parameters"].update(normalize=True), "for the method"),
        (lambda record: record.update(notes=["the best"]), "for the notes"),
        (lambda record: record.update(notes=["\ud800"]), "no board can show"),
        (lambda record: record.update(seconds=1e308), "no board can show"),
        (lambda record: record.update(pretrained_on=["something"]), "for `pretrained_on`"),
    ],
)
def test_an_edited_record(cli, record, change, message):
    edit(record, change)
    assert message in refusal(cli)


def test_fewer_episodes(cli, record):
    edit_scores(record, lambda scores: np.sort(scores)[100:])
    assert "the number of accuracy scores is 200" in refusal(cli)


def test_a_record_from_before_a_parameter_was_added_passes(cli, record):
    edit(
        record,
        lambda record: (record["protocol"]["parameters"].pop("dirichlet"), record["method"]["parameters"].clear()),
    )
    assert cli("verify", "digits/nearest").exit_code == 0


def test_a_record_that_hides_that_it_is_transductive(cli, submit, project):
    assert submit("honest").exit_code == 0
    (path,) = project.glob("leaderboard/submissions/digits/honest/records/*")
    edit(path, lambda record: record.update(transductive=False))
    assert "says that the method is inductive" in refusal(cli, "digits/honest")


def test_a_method_that_hides_that_it_is_transductive(cli, submit, project):
    assert submit("honest").exit_code == 0
    (project / "methods.py").write_text((project / "methods.py").read_text().replace("= True", "= False"))
    assert "fails the check 'inductive'" in refusal(cli, "digits/honest")


def test_other_data_on_the_verifier(cli, folder, record, project):
    pinned = Record.read(record).fingerprint
    for path in record, project / "benchmarks.yaml":
        path.write_text(path.read_text().replace(pinned, "a" * 32))
    assert f"the benchmark is pinned to {'a' * 32}" in refusal(cli)


def test_after_retraining_the_benchmark_s_tolerance_holds(cli, project, in_process):
    open_up(cli, project, TRAINED, "tolerance: 1.5")
    backbone, train = "{name: conv4, width: 8}", "{steps: 2, ways: 5, shots: 1, queries: 2, validation: {episodes: 10}}"
    (project / "entry.yaml").write_text(f"{{method: protonet, backbone: {backbone}, train: {train}}}")
    assert "CI trains it again, on a CPU" in cli("submit", "entry.yaml", "--benchmark", "glyphs", *ABOUT).stdout
    (path,) = project.glob("leaderboard/submissions/glyphs/protonet/records/*")
    assert "the training classes of glyphs" in (path.parents[1] / "submission.json").read_text()

    edit_scores(path, lambda scores: scores + 0.014)
    assert cli("verify", "glyphs/protonet").exit_code == 0
    edit_scores(path, lambda scores: scores + 0.002)
    assert "The gap is 1.60 points, and 1.50 are allowed" in refusal(cli, "glyphs/protonet")


def test_a_benchmark_that_is_not_verified_runs_no_code(cli, folder, project):
    suite = project / "benchmarks.yaml"
    suite.write_text(suite.read_text().replace("backbone: pixels}\n", "verify: false}\n"))
    (project / "methods.py").write_text("raise SystemExit")
    result = cli("verify", folder)
    assert result.exit_code == 0 and "digits/nearest: self-reported" in result.stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(verified=True), "verified: Extra inputs are not permitted"),
        (lambda manifest: manifest.update(authors=[]), "authors"),
        (lambda manifest: manifest.update(label="x" * 201), "at most 200 characters"),
        (lambda manifest: manifest.update(paper="x" * 70_000), "over 64 KB"),
        (lambda manifest: manifest.update(package="mine>=1"), "must be pinned"),
        (lambda manifest: manifest.update(format=2), "Upgrade fsbench"),
        (lambda manifest: manifest["entry"].update(grid={"method.normalize": [True, False]}), "can't have this key"),
        (lambda manifest: manifest["entry"].update(seeds=list(range(201))), "over 200 records"),
        (lambda manifest: manifest["entry"].update(backbone={"name": "conv4", "weights": "../w"}), "leads out of"),
        (lambda manifest: manifest["entry"].update(backbone={"name": "conv4", "weights": "/w"}), "leads out of"),
        (lambda manifest: manifest["entry"].update(method=7), "give a method's name"),
    ],
)
def test_a_bad_manifest(cli, folder, change, message):
    edit(folder / "submission.json", change)
    assert message in refusal(cli)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "attestation.json").write_text("{}"), "doesn't belong"),
        (lambda folder: (folder / "weights.safetensors").symlink_to(folder / "submission.json"), "doesn't belong"),
        (lambda folder: (folder / "records/deeper").mkdir(), "doesn't belong"),
        (lambda folder: [(folder / f"records/{n}.json").touch() for n in range(200)], "over 200 records"),
        (lambda folder: (folder / "submission.json").write_text("[" * 50_000), "is damaged"),
        (lambda folder: (folder / "submission.json").unlink(), "is missing"),
        (lambda folder: shutil.rmtree(folder / "records"), "there is no record"),
    ],
)
def test_a_bad_folder(cli, folder, spoil, message):
    spoil(folder)
    assert message in refusal(cli)


def test_naming_what_is_not_there(cli, folder):
    assert "Did you mean 'digits/nearest'?" in cli("verify", "digits/neerest").stderr
    assert cli("verify").exit_code == 2
