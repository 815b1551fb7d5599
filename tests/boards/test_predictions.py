import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import fsbench
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.running.predictions import predictions
from samples import blobs

CLASSES = np.array(["=cat", "dog, big", "eel", "fox", "gnu", "hen", "ibis", "jay"])
SUITE = """
benchmarks:
  mine:
    dataset: {name: features, path: feats.npz}
    protocol: {name: episodes, shots: [1, 2], queries: 4, episodes: 30}
    entries: [protonet, simpleshot]
  varied:
    dataset: {name: features, path: feats.npz}
    protocol: {name: variable-episodes, episodes: 30}
    entries: [simpleshot]
"""


@pytest.fixture
def data(project):
    """Features in their true order, saved in another."""
    features, labels = blobs(spread=1.5)
    names, order = np.array([f"{row:03}.jpg" for row in range(len(labels))]), np.random.default_rng(0).permutation(240)
    np.savez("feats.npz", features=features[order], labels=CLASSES[labels][order], names=names[order])
    (project / "benchmarks.yaml").write_text(SUITE)
    return features, CLASSES[labels], names


def test_predictions_are_those_of_a_plain_loop_under_their_real_names(data):
    features, classes, names = data
    (draw,) = EpisodeProtocol(queries=4, episodes=30).draws([30] * 8)
    expected = []
    for number, support, queries in zip(draw.numbers, draw.support, draw.queries, strict=True):
        for query in queries:
            nearest = support[np.linalg.norm(features[support] - features[query], axis=1).argmin()]
            expected.append([number, names[query], classes[query], classes[nearest]])
    frame = predictions("benchmarks.yaml", "protonet", setting="5-way 1-shot")
    assert frame[["episode", "image", "class", "predicted"]].to_numpy().tolist() == expected


@pytest.mark.parametrize("benchmark", ["mine", "varied"])
def test_predictions_add_up_to_the_boards_score(data, benchmark):
    board = fsbench.run("benchmarks.yaml", only=benchmark, progress=False).query("label == 'simpleshot'")
    frame = predictions("benchmarks.yaml", "simpleshot", only=benchmark)
    means = (
        frame.groupby(["setting", "episode"], observed=True)["correct"].mean().groupby("setting", observed=True).mean()
    )
    assert list(100 * means) == pytest.approx(list(board["mean"]), abs=1e-5)
    first = predictions("benchmarks.yaml", "simpleshot", only=benchmark, episodes=7)
    assert first.equals(frame[frame["episode"] < 7].reset_index(drop=True))


def test_per_class_accuracy_is_the_diagonal_of_the_confusion_matrix(data):
    options = {"setting": "5-way 1-shot", "seed": 0}
    queries = predictions("benchmarks.yaml", "protonet", **options)
    matrix = confusion_matrix(list(queries["class"]), list(queries["predicted"]), labels=CLASSES)
    classes = predictions("benchmarks.yaml", "protonet", per_class=True, **options)
    assert list(classes["accuracy"]) == pytest.approx(100 * matrix.diagonal() / matrix.sum(axis=1))
    np.fill_diagonal(matrix, 0)
    assert list(classes["most_taken_for"]) == list(CLASSES[matrix.argmax(axis=1)])


def test_the_command_writes_csv_that_a_spreadsheet_takes_as_text(data, cli, project):
    frame = pd.read_csv(io.StringIO(cli("predictions", "protonet", "--per-class").stdout))
    assert list(frame["class"][:2]) == ["'=cat", "dog, big"] and len(frame) == 16
    cli("predictions", "protonet", "--to", "all.csv")
    assert len(pd.read_csv("all.csv")) == 2 * 30 * 20 and not (project / "leaderboard").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["protnet"], "Did you mean 'protonet'?"),
        (["simpleshot"], "is in mine, varied. Choose one with --only."),
        (["protonet", "--seed", "3"], "has no seed 3"),
        (["protonet", "--setting", "5-way 9-shot"], "no setting is called"),
    ],
)
def test_a_wrong_name_gets_a_remedy(data, cli, arguments, message):
    result = cli("predictions", *arguments)
    assert result.exit_code == 1 and message in result.stderr
