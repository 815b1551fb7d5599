import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench.records.manifest import PIN
from fsbench.submissions.pins import pin_of, public_url
from fsbench.weights import save_weights
from fsbench_plugins.backbones.conv4 import Conv4
from fsbench_plugins.datasets.digits import Digits
from submitting import ABOUT, SUITE, commit, git, open_up

COMMIT = "0123456789" * 4


def files(project):
    return {path: path.read_bytes() for path in project.glob("leaderboard/**/*") if path.is_file()}


def test_it_writes_its_own_folder_alone(submit, project):
    before = files(project)
    assert submit("nearest", "--paper", "A paper, 2026", "--author", "Zoë", "--label", "Mine").exit_code == 0
    folder = project / "leaderboard/submissions/digits/nearest"
    assert {path: content for path, content in files(project).items() if folder not in path.parents} == before
    assert json.loads((folder / "submission.json").read_text()) == {
        "format": 1,
        "label": "Mine",
        "authors": ["A tester", "Zoë"],
        "paper": "A paper, 2026",
        "licence": "MIT",
        "training_data": "none",
        "package": None,
        "entry": {"method": "nearest", "backbone": "pixels"},
    }


def test_it_shows_the_rank_among_the_official_entries(submit):
    output = submit("protonet", "--label", "Twin").stdout
    assert "Self-reported" not in output and re.search(r"Inductive +Twin .* new +1\n", output)


def test_a_name_that_is_taken_and_a_failure_lose_nothing(submit, folder, project):
    before = files(project)
    assert "add --replace" in submit("honest", "--name", "nearest").stderr
    assert "fails the check 'inductive'" in submit("peeking", "--name", "nearest", "--replace").stderr
    assert files(project) == before
    assert submit("honest", "--name", "nearest", "--replace").exit_code == 0
    assert [path.name.partition("-")[0] for path in folder.glob("records/*")] == ["honest"]


def test_weights_go_with_the_submission(cli, submit, project):
    (project / "mine").mkdir()
    save_weights(Conv4(width=8).build(Digits.preprocessing).state_dict(), project / "mine/best.safetensors")
    (project / "mine/entry.yaml").write_text(
        "{method: nearest, backbone: {name: conv4, width: 8, weights: best.safetensors}}"
    )
    assert submit("mine/entry.yaml").exit_code == 0
    (project / "mine/best.safetensors").unlink()
    result = cli("verify", "digits/nearest")
    assert result.exit_code == 0 and "with outside pretraining" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nearest", "--name", "../up"], "can't name a submission"),
        (["neerest"], "Error: entry[0].method: no method is named 'neerest'. Did you mean 'nearest'?"),
        (["methods.py"], "fsbench new"),
        (["nearest", "--package", "mine"], "neither a folder nor a pin"),
        (["nearest", "--package", "mine @ git+https://example.org/mine@main"], "must be pinned"),
        (["nearest", "--benchmark", "digit"], "Did you mean 'digits'?"),
    ],
)
def test_mistakes(submit, project, arguments, message):
    assert message in submit(*arguments).stderr
    assert not (project / "leaderboard/submissions").exists()


def test_a_folder_is_pinned_to_its_commit(tmp_path):
    (package := tmp_path / "inner").mkdir()
    (package / "pyproject.toml").write_text('[project]\nname = "mine"\n')
    head = commit(tmp_path)
    assert pin_of(str(package)) == f"mine @ git+{tmp_path.resolve().as_uri()}@{head}#subdirectory=inner"
    git(tmp_path, "remote", "add", "origin", "git@example.org:me/mine.git")
    assert pin_of(str(package)) == f"mine @ git+https://example.org/me/mine.git@{head}#subdirectory=inner"
    assert PIN.fullmatch(pin_of(str(package)))
    (package / "forgotten.py").touch()
    with pytest.raises(fsbench.FsbenchError, match=r"lacks, such as inner/forgotten\.py"):
        pin_of(str(package))


@pytest.mark.parametrize("remote", ["https://me:token@example.org/me/mine", "ssh://git@example.org:22/me/mine"])
def test_a_pin_gives_away_no_login(remote):
    assert public_url(remote, Path()) == "https://example.org/me/mine"


@pytest.mark.parametrize(
    "pin",
    [
        *("mine", "mine==1.*", "--index-url==1", "mine==1 --pre", "mine==1\n", "mine==1; os_name=='x'"),
        *(f"mine @ git+https://me:token@example.org/mine@{COMMIT}", f"mine @ git+ssh://example.org/mine@{COMMIT}"),
        *(
            f"mine @ git+https://example.org/mine@{COMMIT[:7]}",
            f"mine @ git+https://a.org/b@{COMMIT}#subdirectory=../c",
        ),
    ],
)
def test_what_is_no_pin(pin):
    assert not PIN.fullmatch(pin)


@given(st.sampled_from(["mine==1.0", f"mine @ git+https://example.org/mine@{COMMIT}"]), st.data())
def test_no_pin_can_hold_an_option(pin, data):
    at, extra = data.draw(st.integers(0, len(pin))), data.draw(st.sampled_from([" -e ", "\n", ";", "\t--pre", "\0"]))
    assert PIN.fullmatch(pin) and not PIN.fullmatch(pin[:at] + extra + pin[at:])


def test_an_entry_that_names_no_backbone_gets_the_benchmark_s(cli, project, in_process):
    open_up(cli, project, SUITE + "    backbone: pixels\n", terms="tolerance: 1")
    assert cli("submit", "protonet", "--benchmark", "digits", *ABOUT).exit_code == 0
    manifest = json.loads((project / "leaderboard/submissions/digits/protonet/submission.json").read_text())
    assert manifest["entry"] == {"method": "protonet", "backbone": "pixels"}
