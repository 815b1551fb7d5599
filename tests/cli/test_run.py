import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from samples import blobs, pictures, write_folder

SUITE = """\
benchmarks:
  mine:
    dataset: {name: features, path: feats.npz}
    protocol: {name: episodes, ways: 5, shots: [1, 5], queries: 5, episodes: 50, seed: 0}
    entries:
      - method: protonet
      - {method: {name: simpleshot, distance: cosine}, label: Simple}
"""
SECOND = """\
  photos:
    dataset: {name: folder, path: photos/}
    protocol: {name: episodes, ways: 3, shots: 1, queries: 2, episodes: 20}
    entries:
      - {method: simpleshot, backbone: pixels}
"""


@pytest.fixture
def suite(project, features_file):
    write_folder(project / "photos", *pictures(classes=3, per_class=5))
    (project / "suite.yaml").write_text(SUITE)
    return project / "suite.yaml"


def results(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_writes_boards_and_a_second_changes_nothing(cli, suite, project):
    first = cli("run", suite)
    assert first.exit_code == 0 and "Simple" in first.stdout
    rows = results(project / "leaderboard")
    assert {(row["label"], row["shots"]) for row in rows} == {(a, b) for a in ("protonet", "Simple") for b in "15"}
    assert rows[0].keys() >= {"benchmark", "method", "ways", "metric", "ci_episodes", "ci_total", "rank", "seconds"}
    assert all(65 < float(row["mean"]) <= 100 for row in rows)
    assert "not centred" in (project / "leaderboard" / "mine.md").read_text()

    before = contents(project / "leaderboard")
    assert "Nothing needed computing" in cli("run", suite).stdout
    assert contents(project / "leaderboard") == before


def test_records_hold_no_local_path(cli, suite, project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("private") / "feats.npz"
    (project / "feats.npz").rename(elsewhere)
    suite.write_text(SUITE.replace("feats.npz", json.dumps(str(elsewhere))))
    assert cli("run", suite).exit_code == 0
    assert not any(
        b"private" in text or project.name.encode() in text for text in contents(project / "leaderboard").values()
    )


def test_paths_are_relative_to_the_suite(cli, suite, project, monkeypatch):
    monkeypatch.chdir(project / "photos")
    assert cli("run", "../suite.yaml").exit_code == 0
    assert (project / "leaderboard" / "mine.md").exists()


def test_defaults_run_alone_and_one_benchmark_leaves_the_others_whole(cli, suite, project):
    suite.write_text(f"default: [mine]\n{SUITE}{SECOND}")
    assert "--only photos" in cli("run", suite, "--out", "out").stdout
    assert not (project / "out" / "photos.md").exists()
    board = (project / "out" / "mine.md").read_bytes()

    assert cli("run", suite, "--out", "out", "--only", "photos").exit_code == 0
    assert (project / "out" / "mine.md").read_bytes() == board
    assert {row["benchmark"] for row in results(project / "out")} == {"mine", "photos"}
    assert all(name in (project / "out" / "index.md").read_text() for name in ("mine.md", "photos.md"))


def test_a_dry_run_prints_the_plan_and_does_nothing(cli, suite, project):
    suite.write_text(SUITE + SECOND + "  public: {dataset: fc100, entries: [{method: protonet, backbone: pixels}]}")
    plan = cli("run", suite, "--dry-run").stdout
    assert (plan.count("to do   evaluate"), plan.count("to do   embed"), plan.count("download")) == (5, 1, 1)
    assert not (project / "leaderboard").exists()
    cli("run", suite, "--only", "mine", "--entry", "Simple")
    assert cli("run", suite, "--dry-run").stdout.count("cached") == 2


def test_missing_runs_just_the_rows_without_a_record(cli, suite, project, monkeypatch):
    cli("run", suite)
    next((project / "leaderboard").rglob("protonet-*.json")).unlink()
    monkeypatch.setenv("FSBENCH_CACHE", str(project / "empty"))
    assert cli("run", suite, "--missing").stderr.count("evaluate") == 1
    assert len(results(project / "leaderboard")) == 4


def test_the_record_of_a_removed_entry_is_reported_and_kept(cli, suite, project):
    cli("run", suite)
    suite.write_text(SUITE.replace("      - method: protonet\n", ""))
    assert "--prune" in cli("run", suite).stdout
    assert {row["label"] for row in results(project / "leaderboard")} == {"Simple"}
    assert len(list((project / "leaderboard").rglob("protonet-*.json"))) == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("torch.full((len(queries), 5), torch.nan)", "NaN or infinite"),
        ("torch.full((len(queries), 5), -torch.inf)", "NaN or infinite"),
        ("queries", "not a tensor of shape (episodes, queries, ways)"),
        ("1 / 0", "ZeroDivisionError: division by zero (at faulty.py:4)"),
        ("exit(0)", "SystemExit"),
    ],
)
def test_a_failing_entry_is_reported_and_stops_nothing(cli, suite, project, answer, message):
    source = f"import fsbench, torch\n@fsbench.method\ndef faulty(support, labels, queries):\n    return {answer}\n"
    (project / "faulty.py").write_text(source.replace("exit(0)", "__import__('sys').exit(0)"))
    suite.write_text("plugins: faulty.py\n" + SUITE.replace("entries:\n", "entries:\n      - faulty\n"))
    result = cli("run", suite)
    assert result.exit_code == 1
    assert result.stderr.count("Error: suite.yaml:7".replace("suite.yaml", str(suite))) == 1
    assert message in result.stderr
    assert {row["label"] for row in results(project / "leaderboard") if row["mean"]} == {"protonet", "Simple"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("method: protonet", "method: protonett", ":6: benchmarks.mine.entries[0].method: no method is named"),
        (
            "method: protonet",
            "methd: protonet",
            ":6: benchmarks.mine.entries[0].methd: unknown key. Did you mean 'method'",
        ),
        ("distance:", "distanse:", "entries[1].method.distanse: unknown key. Did you mean 'distance'?"),
        ("cosine", "manhattan", "should be 'euclidean' or 'cosine'"),
        ("ways: 5", "ways: five", ":4: benchmarks.mine.protocol.ways: 'five' won't do: it should be a valid integer"),
        ("[1, 5]", "[1, 0]", "protocol.shots[1]: 0 won't do: it should be greater than or equal to 1"),
        ("queries: 5", "queries: true", "true and false are not numbers"),
        ("seed: 0", "seed: 0, ways: 4", ":4: duplicate key 'ways'"),
        ("queries: 5", "queries: 28", "class '0' has 30 images (7 more classes are short too), and 5 shots"),
        ("ways: 5", "ways: 9", "9-way episodes need 9 classes, and there are 8"),
        ("feats.npz", "feats.npz, train: feats.npz", "the train and test splits overlap in 8 classes"),
        ("feats.npz", "absent.npz", "absent.npz"),
        ("feats.npz", "nan.npz", "row 3 of the features holds NaN"),
        ("label: Simple", "label: protonet", "another entry is also labelled 'protonet'"),
        ("label: Simple", "backbone: conv4", "holds features, not images"),
        ("label: Simple", "backbone: conv4, train: {steps: 5}", "no loss to train with"),
        ("label: Simple", "backbone: conv4, train: {stpes: 5}", "train.stpes: unknown key. Did you mean 'steps'?"),
        ("label: Simple", "tune: {method.centre: [true, false]}", "tuning needs a val split"),
        ("label: Simple", "published: {5-way 2-shot: 1}", "no setting is called '5-way 2-shot'"),
        ("features, path: feats.npz", "digits", "the dataset holds images. Give the entry a `backbone`"),
        ("  mine:", "  ../mine:", "is used for files"),
        ("benchmarks:", "default: [yours]\nbenchmarks:", ":1: default: no benchmark is named 'yours'"),
        ("benchmarks:", "plugins: [absent.py]\nbenchmarks:", "absent.py doesn't exist"),
        (SUITE, "", "expected keys and values"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, suite, project, old, new, message):
    features, labels = blobs()
    features[3, 2] = np.nan
    np.savez(project / "nan.npz", features=features, labels=labels)
    (project / "leaderboard").mkdir()
    (project / "leaderboard" / "mine.md").write_text("earlier results")
    suite.write_text(SUITE.replace(old, new))

    result = cli("run", suite)
    assert result.exit_code == 1
    assert result.stderr.count("\n") == 1 and message in result.stderr
    assert list(contents(project / "leaderboard").values()) == [b"earlier results"]


def test_a_later_benchmark_is_checked_before_the_first_runs(cli, suite, project):
    suite.write_text(SUITE + SECOND.replace("ways: 3", "ways: 4"))
    assert cli("run", suite).exit_code == 1
    assert not (project / "leaderboard").exists()


def test_a_device_that_is_not_there_is_named(cli, suite):
    assert "device 'cuda:99' can't be used" in cli("run", suite, "--device", "cuda:99").stderr


def test_commands_import_only_what_they_need(cli, suite):
    def imported(*arguments):
        code = (
            f"import sys; from fsbench.cli import main; main({arguments}, standalone_mode=False); print(*sys.modules)"
        )
        output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        assert arguments[0] != "run" or "Nothing needed computing" in output, "keys must agree between processes"
        return set(output.split())

    suite.write_text(SUITE + SECOND)
    cli("run", suite)
    assert not imported("list") & {"numpy", "pydantic", "torch"}
    assert "torch" not in imported("leaderboard", str(suite))
    assert not imported("run", str(suite)) & {"matplotlib", "pandas", "sklearn", "timm", "torchvision"}


def test_a_plan_tells_backbones_of_one_plugin_apart(cli, suite):
    suite.write_text("benchmarks:\n" + SECOND.replace("pixels}", "conv4, grid: {backbone.width: [8, 16]}}"))
    plan = cli("run", suite, "--dry-run").stdout
    assert all(f"embed folder (test) with conv4 (width={width})" in plan for width in (8, 16))
