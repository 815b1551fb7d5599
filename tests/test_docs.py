"""The manual's examples run, its links lead somewhere, and what it copies is current."""

import pickle
import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import numpy as np
import pytest
import torch
import yaml
from PIL import Image

import fsbench
from fsbench.checks import check
from fsbench.cli import main
from fsbench.testing import registered
from samples import blobs, picture_splits, pictures, write_folder

ROOT = Path(__file__).parents[1]
FILES = [*ROOT.glob("*.md"), ROOT / "studies" / "README.md", *ROOT.glob("docs/*.md")]
PAGES = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in sorted(FILES)}


def blocks(page, language):
    return re.findall(rf"(?s)```(?:{language})\n(.*?)```", PAGES[page])


def prose(text):
    return re.sub(r"(?s)```.*?```", "", text)


def commands(page):
    """The arguments of each `fsbench` command in the page's shell examples."""
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)^(?:\$ )?fsbench (.*)", lines)]


def notebook(*cells, **names):
    exec("\n".join(cells), namespace := {"__name__": "__main__", **names})
    return namespace


def succeed(cli, *arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_readme(cli, project):
    (project / "mine.py").write_text(blocks("README.md", "python")[0])
    (project / "suite.yaml").write_text(blocks("README.md", "yaml")[0].replace("5]}", "5], episodes: 50}"))
    assert "mine / pixels" in succeed(cli, "run", "suite.yaml")


def test_the_readme_shows_the_committed_board():
    refreshed = runpy.run_path(ROOT / "scripts" / "readme_board.py")["refreshed"]
    assert refreshed() == PAGES["README.md"], "Run `python scripts/readme_board.py`."


def test_the_readme_counts_the_methods():
    methods = [name for kind, name in registered("fsbench") if kind == "method" and name != "none"]
    assert f"| Methods | [{len(methods)}]" in PAGES["README.md"]


def test_the_photo_guide(cli, project):
    page, (images, labels) = "docs/your-photos.md", pictures(classes=8, per_class=10, noise=20)
    write_folder(project / "photos", images, labels)
    (project / "new").mkdir()
    for label in range(8):  # That leaves 9 a class, the fewest that the guide promises ranks for.
        min((project / "photos" / f"class{label}").iterdir()).rename(project / "new" / f"{label}.png")
    offline = re.sub(r"timm, model: [^}]*", "pixels, size: 4", blocks(page, "yaml")[0])
    (project / "photos.yaml").write_text(offline.replace("2000", "30"))
    printed = "".join(succeed(cli, *command) for command in commands(page))
    assert re.search(r"1 +protonet / dinov2", printed)
    assert "3.png,class3," in (project / "answers.csv").read_text()
    assert list(notebook(*blocks(page, "python"))["answers"]["predicted"]) == [f"class{label}" for label in range(8)]


def test_the_method_guide(cli, project, monkeypatch):
    page, package = "docs/your-method.md", project / "fsbench-my-idea"
    new, *others = commands(page)
    (project / "fsbench" / "weights").mkdir(parents=True)
    shutil.copy(ROOT / "weights" / "conv4-cifar-fs.safetensors", project / "fsbench" / "weights")
    monkeypatch.chdir(project / "fsbench")
    succeed(cli, *new)
    monkeypatch.chdir(package)
    assert (package / re.search(r"`(src/.*?)`", PAGES[page])[1]).is_file()

    for split, (images, labels) in picture_splits(classes=5, per_class=9).items():
        write_folder(package / "pictures" / split, images, labels)
    suite = blocks(page, "yaml")[0].replace("dataset: cifar-fs", "dataset: {name: folder, path: pictures}")
    suite = suite.replace("conv4, ", "conv4, size: 16, ").replace("5]}", "5], queries: 2, episodes: 20}")
    (package / "paper.yaml").write_text(suite)
    method = notebook(*blocks(page, "python"))["MyIdeaMethod"]
    method.name = "my-idea"  # In place of `pip install`.
    fsbench.register(method)
    try:
        for command in others:
            succeed(cli, *command)
    finally:
        fsbench.unregister(method)
    table = re.search(r"\\input\{(.*)\}", blocks(page, "latex")[0])[1]
    assert "My idea" in (package / table).read_text(encoding="utf-8")


def test_the_plugin_guide(cli, project):
    (project / "my_method.py").write_text("\n".join(blocks("docs/plugins.md", "python")))
    more = "      - {method: least-squares, backbone: mlp}\n    metrics: [accuracy, all-right]\n"
    (project / "suite.yaml").write_text(blocks("docs/plugins.md", "yaml")[0] + more)
    succeed(cli, "run", "suite.yaml")
    assert (project / "leaderboard" / "results.csv").read_text().count("\n") == 1 + 3 * 2

    for number, (image, label) in enumerate(zip(*pictures(classes=2, per_class=2), strict=True)):
        Image.fromarray(image).save(project / f"{'ab'[label]}_{number}.jpg")
    succeed(cli, "check", "prefixed", "path=.", "--plugins", "my_method.py")


def test_the_python_guide(project):
    names = {}
    for block in blocks("docs/python.md", "python"):
        names = notebook(block, **names)
        assert (names["table"]["mean"] > 30).all()


def test_the_checks_guide():
    notebook(*blocks("docs/checks.md", "python"))["test_contract"]("method", "protonet")


def test_the_operator_example():
    assert check(notebook(*blocks("docs/base-design.md", "python"))["Typical"]).passed


def test_the_metric_example():
    metric = notebook(*blocks("docs/boards.md", "python"))["Confidence"]()
    assert metric.score(torch.zeros(2, 3, 4), torch.zeros(2, 3).long()).tolist() == [0.25, 0.25]


def test_the_archive_example(project, monkeypatch):
    images, _ = pictures(classes=2, per_class=3)
    (project / "leaves.pkl").write_bytes(pickle.dumps({"oak": images[:3], "ash": images[3:]}))
    monkeypatch.setattr(fsbench.Archive, "fetch", lambda archive: project)
    assert check(notebook(*blocks("docs/datasets.md", "python"))["Leaves"]).passed


def test_the_example_of_adding_classes(project):
    for name, image in zip(["okapi.jpg", "a.jpg", "b.jpg"], pictures()[0], strict=False):
        Image.fromarray(image).save(project / name)
    small = 'test_efficientnet.r160_in1k", pretrained=False'
    example = re.sub(r"efficientnet_b0.*=True", small, blocks("docs/class-addition.md", "python")[0])
    model = notebook(example)["model"]
    assert (model.added_classes, model.get_classifier().out_features) == (("okapi", "quokka"), 1002)


def as_suite(example):
    """An example of any part of a suite, with the rest around it."""
    trained = {"backbone": "conv4", "method": "protonet", "train": {"steps": 1}}
    entries = [{"label": label, "method": "protonet", "backbone": "pixels"} for label in ("SEN", "ProtoNet")]
    dataset = {"name": "folder", "path": "photos"} if "tasks.csv" in str(example) else "cifar-fs"
    benchmark = {"dataset": dataset, "protocol": {"shots": [1, 5], "queries": 2}}
    if isinstance(example, list):
        example = {"entries": example}
    if "method" in example:
        example = {"entries": [example]}
    if "benchmarks" in example:
        return example
    entries = [{"backbone": "pixels", **entry} for entry in example.get("entries", entries)]
    benchmarks = {"example": benchmark | example | {"entries": entries}}
    backbones = {name: dict(trained) for name in ("base", "oracle", "conv4-fc100-reference")}
    return {"plugins": ["my_method.py"], "backbones": backbones, "benchmarks": benchmarks}


RUN_ABOVE = {"README.md", "docs/your-method.md", "docs/plugins.md"}
# Each line that starts with `dataset:` is an example of its own.
EXAMPLES = {
    f"{page}-{number}": example
    for page in sorted(PAGES.keys() - RUN_ABOVE)
    for number, example in enumerate(re.split(r"(?m)^(?=dataset:)|\0", "\0".join(blocks(page, "yaml"))))
    if example
}


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("examples")
    write_folder(folder / "photos", *pictures(classes=30, per_class=12, size=4))
    np.savez(folder / "feats.npz", **dict(zip(["features", "labels"], blobs(), strict=True)))
    (folder / "tasks.csv").write_text(blocks("docs/protocols.md", "csv")[0])
    for name in "mine.pth", "best.safetensors":
        shutil.copy(ROOT / "weights" / "conv4-cifar-fs.safetensors", folder / name)
    plugins = blocks("docs/your-method.md", "python")[0].replace("MyIdeaMethod", "MyIdea")
    (folder / "my_method.py").write_text(plugins + blocks("docs/base-design.md", "python")[0])
    return folder


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_suite_example_can_be_planned(cli, examples_folder, example):
    """Public datasets are absent, so with those it is the keys and parameters that are checked."""
    file = examples_folder / "suite.yaml"
    text = EXAMPLES[example].replace(", path: /data/mini", "")
    file.write_text(yaml.safe_dump(as_suite(yaml.safe_load(text))))
    succeed(cli, "run", file, "--all", "--dry-run")


def test_the_official_suite_is_valid(cli):
    assert "train conv4" in succeed(cli, "run", ROOT / "benchmarks.yaml", "--dry-run")


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*.yaml")), ids=lambda study: study.stem)
def test_each_study_is_valid_in_full(cli, study):
    succeed(cli, "run", study, "--all", "--dry-run")


def command_of(words):
    """The command that the words start with, and its arguments."""
    command, words = main, [word for word in words if word != "--debug"]
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_options_exist(page):
    for command, arguments in map(command_of, commands(page)):
        command.make_context(command.name, arguments)
    for command, arguments in (
        command_of(text.split()) for text in re.findall(r"`fsbench ([^`]*)`", prose(PAGES[page]))
    ):
        options = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        assert {word for word in arguments if word.startswith("--")} <= options


def anchors(file):
    text = prose(file.read_text(encoding="utf-8"))
    headings = [
        re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", text)
    ]
    return {*headings, *re.findall(r'<a id="(.*?)"', text)}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(PAGES[page]))
    targets = {((ROOT / page).parent / path if path else ROOT / page, anchor) for path, anchor in links}
    assert [file for file, _ in targets if not file.exists()] == []
    known = {file: anchors(file) for file in {file for file, anchor in targets if anchor}}
    assert [(file, anchor) for file, anchor in targets if anchor and anchor not in known[file]] == []
