"""The examples in the manual really run."""

import re
from pathlib import Path

import pytest

from samples import pictures, write_folder

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "studies" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_plugin_guide(cli, project):
    (project / "my_method.py").write_text("\n".join(blocks("docs/plugins.md", "python")))
    more = "      - {method: least-squares, backbone: mlp}\n    metrics: [accuracy, all-right]\n"
    (project / "suite.yaml").write_text(blocks("docs/plugins.md", "yaml")[0] + more)
    assert cli("run", "suite.yaml").exit_code == 0
    assert (project / "leaderboard" / "results.csv").read_text().count("\n") == 1 + 3 * 2


def test_the_python_guide(project):
    notebook = {"__name__": "__main__"}
    for block in blocks("docs/python.md", "python"):
        exec(block, notebook)
        assert (notebook["table"]["mean"] > 30).all()


def test_the_suite_guide(cli, project, features_file):
    (project / "my_method.py").write_text(blocks("docs/plugins.md", "python")[0])
    suite, more_entries = blocks("docs/suites.md", "yaml")
    (project / "suite.yaml").write_text(suite + re.sub("(?m)^", "      ", more_entries))
    assert cli("run", "suite.yaml", "--all", "--dry-run").exit_code == 0


def test_the_readme(cli, project):
    write_folder(project / "photos", *pictures())
    (project / "mine.py").write_text(blocks("README.md", "python")[0])
    offline = blocks("README.md", "yaml")[0].replace("timm, model: resnet18.a1_in1k", "pixels, size: 4")
    (project / "suite.yaml").write_text(offline)
    assert cli("run", "suite.yaml").exit_code == 0
    assert "mine / pixels" in (project / "leaderboard" / "photos.md").read_text(encoding="utf-8")


def test_the_official_suite_is_valid(cli):
    assert "train conv4" in cli("run", ROOT / "benchmarks.yaml", "--dry-run").stdout


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*.yaml")), ids=lambda study: study.stem)
def test_each_study_is_valid_in_full(cli, study):
    result = cli("run", study, "--all", "--dry-run")
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
