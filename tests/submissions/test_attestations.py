"""What makes a row verified, and how boards show it."""

import csv
import shutil

import pytest
from markdown_it import MarkdownIt

from fsbench.boards.ranking import read_board
from fsbench.records.submission import Entrant, Submission
from made_records import Maker
from submitting import commit, edit, edit_scores


def groups(cli, project):
    assert cli("leaderboard").exit_code == 0
    with (project / "leaderboard/results.csv").open(encoding="utf-8") as file:
        return {row["label"]: row["group"] for row in csv.DictReader(file)}


def attest(cli):
    cli("verify", "--pending", "--verdicts", "verdicts.json")
    return cli("attest", "verdicts.json")


def test_a_row_is_self_reported_until_it_is_attested(cli, folder, project):
    assert cli("leaderboard", "--check").exit_code == 1
    assert groups(cli, project) == {"Official": "Inductive", "nearest": "Self-reported, inductive"}
    assert "'nearest' is self-reported" in cli("compare", "Official", "nearest").stdout

    assert attest(cli).exit_code == 0
    assert cli("leaderboard", "--check").exit_code == cli("leaderboard", "leaderboard", "--check").exit_code == 0
    assert groups(cli, project) == {"Official": "Inductive", "nearest": "Inductive"}
    assert "nothing to verify" in cli("verify", "--pending").stdout


@pytest.mark.parametrize(
    "change",
    [
        lambda folder, record: edit_scores(record, lambda scores: scores + 0.0001),
        lambda folder, record: edit(folder / "submission.json", lambda manifest: manifest.update(package="other==1")),
        lambda folder, record: (folder / "weights.safetensors").touch(),
    ],
)
def test_any_edit_voids_the_attestation(cli, folder, record, project, change):
    attest(cli)
    change(folder, record)
    assert groups(cli, project)["nearest"] == "Self-reported, inductive"
    assert "skipped" in cli("attest", "verdicts.json").stdout


def test_line_endings_and_litter_void_nothing(cli, folder, record, project):
    attest(cli)
    record.write_bytes(record.read_bytes().replace(b"\n", b"\r\n"))
    (folder / ".DS_Store").touch()
    assert groups(cli, project)["nearest"] == "Inductive"


def test_a_copy_is_not_verified_and_gets_its_own_label(cli, folder, project):
    attest(cli)
    shutil.copytree(folder, folder.with_name("copy"))
    attestations = project / "leaderboard/attestations/digits"
    shutil.copy(attestations / "nearest.json", attestations / "copy.json")
    found = groups(cli, project)
    assert (found["nearest (nearest)"], found["nearest (copy)"]) == ("Inductive", "Self-reported, inductive")


def test_a_failed_submission_is_left_off_and_a_withdrawn_one_leaves_nothing(cli, folder, record, project):
    page = project / "leaderboard/digits.md"
    before = page.read_text(encoding="utf-8")
    edit_scores(record, lambda scores: scores + 0.1)
    assert "digits/nearest: failed" in attest(cli).stdout
    assert list(groups(cli, project)) == ["Official"]
    assert "failed verification: [nearest](attestations/digits/nearest.json)" in page.read_text(encoding="utf-8")

    shutil.rmtree(folder)
    assert "withdrawn" in attest(cli).stdout
    assert page.read_text(encoding="utf-8") == before and not list(project.glob("leaderboard/attestations/*/*"))


def test_verdicts_are_not_trusted_further_than_need_be(cli, record, project):
    edit(record, lambda content: content["protocol"]["parameters"].update(queries=5))
    cli("verify", "--pending", "--verdicts", "verdicts.json")
    edit(project / "verdicts.json", lambda content: content["attestations"][0].update(status="verified"))
    assert "can't be verified" in cli("attest", "verdicts.json").stderr
    edit(
        project / "verdicts.json",
        lambda content: content["attestations"][0].update(name="../../records/digits/listing"),
    )
    assert "skipped" in cli("attest", "verdicts.json").stdout
    assert not (project / "leaderboard/attestations").exists()


@pytest.mark.parametrize("path", ["leaderboard/attestations/digits/nearest.json", "leaderboard/submissions/x", "a.py"])
def test_a_pull_request_may_touch_nothing_else(cli, submit, project, path):
    base = commit(project)
    submit("nearest")
    (project / path).parent.mkdir(parents=True, exist_ok=True)
    (project / path).write_text("{}")
    commit(project)
    result = cli("verify", "--changed", base)
    assert result.exit_code == 1 and f"also change {path}." in result.stderr


def test_a_submitter_s_text_stays_text(cli, submit, project):
    text = "=1 <script>x</script> | [a](b) ![c](d)\n# e"
    options = [part for option in ("--label", "--author", "--paper", "--training-data") for part in (option, text)]
    assert submit("nearest", *options).exit_code == 0
    cli("verify", "--pending", "--summary", "summary.md")
    assert "'=1 <script>" in "".join(groups(cli, project))
    for page in "leaderboard/digits.md", "summary.md":
        html = MarkdownIt().enable("table").render((project / page).read_text(encoding="utf-8"))
        assert "&lt;script&gt;x&lt;/script&gt; | [a](b) ![c](d) # e" in html and "<script" not in html


def test_self_reported_seeds_move_no_other_row(folder, tmp_path):
    official = Maker(tmp_path / "out").add("a", 0.62, (0, 1), trained=True).add("b", 0.6, (0, 1), trained=True)
    submission, wild = Submission(official.shelf.out, "toy", "wild"), Maker(tmp_path / "wild")
    for seed, level in enumerate([0.2, 0.9]):
        path = wild.add(f"wild {seed}", level, (seed,), trained=True).path(f"wild {seed}")
        submission.record_path(path.stem).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, submission.record_path(path.stem))
    shutil.copy(folder / "submission.json", submission.folder)

    alone, joined = (read_board(official.shelf, entrants).rows for entrants in ([], [Entrant(submission, None)]))
    assert len(joined) == 3
    assert [(row.rank, row.gap_ci) for row in joined[:2]] == [(row.rank, row.gap_ci) for row in alone]


def test_a_later_verdict_does_not_overturn_an_attestation(cli, folder, project):
    attest(cli)
    verdicts = project / "verdicts.json"
    verdicts.write_text(verdicts.read_text().replace('"verified"', '"failed"'))
    assert "skipped, since it has an attestation" in cli("attest", verdicts).stdout
    assert groups(cli, project)["nearest"] == "Inductive"


def test_a_merged_folder_with_a_stray_file_fails_without_blocking_the_boards(cli, folder, project):
    (folder / "README.md").touch()
    assert attest(cli).exit_code == 0
    assert "nearest" not in groups(cli, project)
