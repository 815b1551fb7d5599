import re

import pytest
from PIL import Image

import fsbench

SUITE = """
benchmarks:
  blobs:
    dataset: {name: features, path: feats.npz}
    protocol: {name: episodes, ways: 3, shots: [1, 2], queries: 6, episodes: 20}
    entries: [{method: protonet, label: $a_$ & <b>}, {method: nearest-neighbour, label: NN}]
"""


@pytest.fixture(autouse=True)
def suite(project, features_file):
    (project / "benchmarks.yaml").write_text(SUITE)


def test_each_panel_counts_the_answers_that_were_scored(cli, project):
    labels, setting = ["NN", "$a_$ & <b>"], "3-way 2-shot"
    assert cli("picture", "episode", *labels, "--setting", setting, "--episode", 7, "--to", "e.svg").exit_code == 0
    drawn = (project / "e.svg").read_text()
    answers = [fsbench.predictions("benchmarks.yaml", label, setting=setting).query("episode == 7") for label in labels]
    assert re.findall(r"(\d+) of 18 right", drawn) == [str(each.correct.sum()) for each in answers]
    assert "$a_$ &amp; &lt;b&gt;" in drawn


def test_the_suffix_decides_the_format(cli, project):
    assert cli("picture", "episode", "NN", "--to", "new/e.PNG").exit_code == 0
    assert Image.open(project / "new" / "e.PNG").format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["NN", "--to", "e.doc"], "must end in"),
        (["nn", "--to", "e.png"], "no entry is labelled 'nn'"),
        (["NN", "--to", "e.png", "--episode", 20], "from 0 to 19"),
        (["NN", "--to", "e.png", "--seed", 3], "no seed 3"),
    ],
)
def test_mistakes_are_named(cli, project, arguments, message):
    assert message in cli("picture", "episode", *arguments).stderr
    assert not list(project.glob("e.*"))
