"""From `fsbench new` to a rebuilt board, in git repositories, with the commands that the workflows run."""

import shlex
import shutil

import pytest
import yaml

from submitting import ABOUT, ROOT, commit, git, open_up

WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/*.yml")}


def command_of(workflow, job, scratch):
    steps = (step.get("run", "") for step in WORKFLOWS[workflow]["jobs"][job]["steps"])
    (line,) = (step for step in steps if step.startswith(".venv/bin/fsbench"))
    line = line.replace("$GITHUB_STEP_SUMMARY", f"{scratch}/summary.md").replace("/handed-on", "")
    return shlex.split(line.replace("$RUNNER_TEMP", str(scratch)))[1:]


def test_two_strangers_reach_the_board(cli, project, monkeypatch):
    (upstream := project / "upstream").mkdir()
    monkeypatch.chdir(upstream)
    open_up(cli, upstream)
    commit(upstream)

    assert cli("new", "method", "mine", "--to", project / "mine").exit_code == 0
    shutil.copytree(ROOT / "plugins/fsbench-example", project / "rooted-cosine")
    for name in "mine", "rooted-cosine":
        commit(project / name)
        git(project, "clone", upstream, fork := project / f"fork-{name}")
        monkeypatch.chdir(fork)
        result = cli("submit", name, "--benchmark", "digits", "--package", project / name, *ABOUT)
        assert result.exit_code == 0, result.output
        commit(fork)
        git(upstream, "fetch", fork, f"main:{name}")
        (project / name / "pyproject.toml").write_text("Later work, which the pin leaves out.")
        commit(project / name)

    monkeypatch.chdir(upstream)
    git(upstream, "merge", "--no-ff", "--no-edit", "mine")
    assert cli(*command_of("merge", "verify", project)).exit_code == 0
    shutil.rmtree(project / "mine")  # The job that may write does without the package.
    assert cli(*command_of("merge", "publish", project)).exit_code == 0
    commit(upstream)
    assert cli("leaderboard", "--check").exit_code == 0

    git(upstream, "merge", "--no-ff", "--no-edit", "rooted-cosine")
    assert cli(*command_of("pull-request", "verify", project)).exit_code == 0
    summary = (project / "summary.md").read_text(encoding="utf-8")
    assert "digits/rooted-cosine: verified" in summary and "digits/mine" not in summary and "| new |" in summary
    assert git(upstream, "status", "--porcelain") == ""

    assert cli("leaderboard").exit_code == 0
    trusted, self_reported = (
        (upstream / "leaderboard/digits.md").read_text("utf-8").split("### Self-reported, inductive")
    )
    assert "mine<br><sub>verified submission" in trusted
    assert "rooted-cosine<br><sub>self-reported submission" in self_reported


@pytest.mark.parametrize("name", ["pull-request", "merge", "newest-torch"])
def test_workflows_keep_rights_from_submitted_code(name):
    workflow = WORKFLOWS[name]
    assert "secrets" not in str(workflow) and "pull_request_target" not in str(workflow)
    for title, job in workflow["jobs"].items():
        commands = " ".join(step.get("run", "") for step in job["steps"])
        assert "${{" not in commands
        if (name, title) == ("merge", "publish"):
            assert "fsbench verify" not in commands
        else:
            assert job.get("permissions", workflow["permissions"]) == {"contents": "read"}
            assert job["steps"][0]["with"]["persist-credentials"] is False
