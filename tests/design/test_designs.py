"""Designs in a suite, from planning to the board."""

import csv
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

import fsbench
from fsbench.data.contact_sheet import CAPTION, TILE
from fsbench.records.record import Record
from fsbench.registry.hooks import listening
from samples import Jobs, pictures, write_folder

ROOT = Path(__file__).parents[2]
PLUGINS = """
import numpy as np
import torch

import fsbench

class Tiny(fsbench.Backbone):
    def preprocessing(self, usual):
        return fsbench.Preprocessing(size=16)

    def build(self, preprocessing):
        return torch.nn.Sequential(torch.nn.Conv2d(3, 4, 4, stride=4), torch.nn.Flatten())

class Brightest(fsbench.Operator):
    needs_features = drops_images = True

    def apply(self, images):
        return images.keep(np.argsort(images.class_vectors.sum(1))[-3:])

class Careless(fsbench.Operator):
    def apply(self, images):
        return images.keep([0, 1])

class Crashing(fsbench.Operator):
    def apply(self, images):
        return 1 / 0

class Peeking(fsbench.Operator):
    def apply(self, images):
        return images.test_distances.argmin(1)[images.labels]
"""
TRAIN = {"steps": 2, "validation": {"episodes": 5}}
ORACLE = {"backbone": "tiny", "method": "cosine-classifier", "train": TRAIN}


def entry(design, label="designed", method="cosine-classifier", train=None, **more):
    return {"label": label, **ORACLE, "method": method, "train": TRAIN | {"design": design} | (train or {}), **more}


@pytest.fixture
def run(cli, project):
    """Runs entries on 8 training classes of 12 images. The result has the `stages` that were computed."""
    (project / "mine.py").write_text(PLUGINS)
    for number, (split, classes) in enumerate({"train": 8, "val": 2, "test": 3}.items()):
        write_folder(project / "images" / split, *pictures(classes, first=10 * number))

    def run(*entries, options=(), backbones=None, **benchmark):
        protocol = {"ways": 2, "queries": 3, "episodes": 200}
        benchmark |= {"dataset": {"name": "folder", "path": "images"}, "protocol": protocol, "entries": list(entries)}
        named = {"oracle": ORACLE} | (backbones or {})
        suite = {"plugins": ["mine.py"], "backbones": named, "benchmarks": {"b": benchmark}}
        (project / "benchmarks.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))
        with listening(jobs := Jobs()):
            result = cli("run", "benchmarks.yaml", *options)
        result.stages = Counter(jobs.stages)
        return result

    return run


def records():
    files = [file for file in Path("leaderboard/records/b").glob("*-*.json") if not file.name.startswith("layout")]
    return {(record.label, record.seed): record for record in map(Record.read, files)}


def rows():
    return {row["label"]: row for row in csv.DictReader(Path("leaderboard/results.csv").read_text().splitlines())}


def test_a_design_is_recorded_cached_and_its_features_are_embedded_once(run):
    designed = entry(
        [{"name": "closest", "classes": 4, "features": "oracle"}, {"name": "split", "parts": 2}], seeds=[0, 1]
    )
    result = run(designed)
    assert result.exit_code == 0, result.output
    assert result.stages == {"decode": 3, "train": 3, "embed": 2 + 2, "design": 2, "evaluate": 2}
    assert run(designed).stages == {}

    chosen, split = records()["designed", 0].training[0].design
    assert (chosen.operator.name, chosen.classes, chosen.images, chosen.left_out) == ("closest", 4, 48, 48)
    assert split.names == [f"{name}/{part}" for name in chosen.names for part in (1, 2)] and split.left_out == 0
    assert split.reference == chosen.reference and chosen.reference.training[0].method.name == "cosine-classifier"
    assert "gives 4 classes with 48 images, and leaves out 48" in Path("leaderboard/b.md").read_text(encoding="utf-8")


def test_training_and_testing_see_just_the_designed_set(project):
    seen, bases = set(), []

    class Spy(fsbench.Method):
        def encode(self, images):
            return torch.cat([images[:, 0, 0, :1], self.backbone(images).flatten(1)], dim=1)

        def batch_loss(self, features, labels):
            seen.update(zip(features[:, 0].round().tolist(), labels.tolist(), strict=True))
            return features[:, 1:].square().mean()

        def observe_base(self, features, labels):
            bases.append(set(zip(features[:, 0].round().tolist(), labels.tolist(), strict=True)))

        def predict(self, episodes):
            return -fsbench.squared_distances(episodes.queries, episodes.prototypes)

    class OddByThirds(fsbench.Operator):
        drops_images = True

        def apply(self, images):
            return np.where(images.labels % 2, 10 - images.labels % 3, self.LEFT_OUT)

    def numbered(labels):  # Every pixel holds the class's number.
        return np.float32(labels).repeat(4).reshape(-1, 1, 2, 2), labels

    splits = {"train": numbered(np.arange(8).repeat(3)), "test": numbered(np.arange(8, 10).repeat(3))}
    train = {"steps": 1, "precision": "float32", "design": OddByThirds}
    designed = {"method": Spy, "backbone": torch.nn.Conv2d(1, 1, 1), "train": train}
    protocol = {"ways": 2, "queries": 1, "episodes": 5}
    fsbench.run({"benchmarks": {"b": {"dataset": splits, "protocol": protocol, "entries": [designed]}}})
    assert seen == bases[-1] == {(1, 0), (7, 0), (3, 1), (5, 2)}


def test_a_design_trains_as_a_dataset_of_its_classes_would(run, project):
    assert run(entry({"name": "random", "classes": 3})).exit_code == 0
    designed = records()["designed", 0]
    for folder in (project / "images" / "train").iterdir():
        if folder.name not in designed.training[0].design[0].names:
            folder.rename(project / folder.name)
    assert run(entry([], "plain")).exit_code == 0
    assert records()["plain", 0].network == designed.network


def test_analyses_are_not_ranked_but_claims_compare_them(run):
    closest = {"name": "closest", "classes": 4, "features": "pixels"}
    result = run(
        entry(closest, "closest"),
        entry({"name": "random", "classes": 4}, "random"),
        entry(None, "goes on", backbone="analysed"),
        entry({"name": "group", "size": 2, "features": "analysed"}, "second hand"),
        backbones={"analysed": ORACLE | {"train": TRAIN | {"design": closest}}},
        claims=[{"says": "Closer is better", "better": "closest", "than": "random"}],
    )
    assert result.exit_code == 0, result.output
    ranks = {label: (row["rank"], "analyses" in row["group"]) for label, row in rows().items()}
    assert ranks == {"random": ("1", False)} | dict.fromkeys(["closest", "goes on", "second hand"], ("", True))
    page = Path("leaderboard/b.md").read_text(encoding="utf-8")
    assert "closest − random =" in page and "'closest' is an analysis" in page


def test_what_the_reference_has_seen_marks_the_row(run, project):
    write_folder(project / "leaky" / "train", *pictures(3, first=20))
    leaky = ORACLE | {"train": {"steps": 1, "dataset": {"name": "folder", "path": "leaky"}}}
    references = {"pretrained": {"name": "tiny", "pretrained_on": ["elsewhere"]}, "leaky": "leaky", "random": "tiny"}
    entries = [entry({"name": "group", "size": 2, "features": each}, label) for label, each in references.items()]
    assert run(*entries, backbones={"leaky": leaky}).exit_code == 0
    assert [label for label, row in rows().items() if "outside" in row["group"]] == ["pretrained", "leaky"]
    assert [row["seen_test_classes"] for row in rows().values()] == [
        *("", "designed with features that were trained on 3 of the test classes, in folder", "")
    ]


def test_another_pool_is_chosen_by_the_benchmarks_test_classes(run, project):
    write_folder(project / "pool" / "train", *pictures(6, first=18, noise=30))
    train = {"dataset": {"name": "folder", "path": "pool"}, "validate_on": {"name": "folder", "path": "images"}}
    assert run(entry({"name": "closest", "classes": 3, "features": "pixels"}, train=train)).exit_code == 0
    (training,) = records()["designed", 0].training
    assert training.design[0].names == ["class20", "class21", "class22"]
    assert training.accuracies and training.validated_on.parameters["path"] == "images"


def test_a_grid_over_the_ratio_gives_a_curve_and_shares_what_is_equal(run):
    grid = {"train.design.relabel.ratio": [0.5, 1, 2], "train.design.0.classes": [8]}
    relabelled = entry(["random", {"name": "relabel", "features": "oracle"}], method="protonet", grid=grid)
    result = run(relabelled, entry(None, "plain", "protonet"))
    assert result.exit_code == 0, result.output
    assert result.stages["train"] == 1 + 3
    recipes = [records()[f"designed (ratio={ratio}, classes=8)", 0].training[0].recipe for ratio in (0.5, 1, 2)]
    assert [(recipe["ways"], recipe["shots"]) for recipe in recipes] == [(4, 5), (8, 5), (16, 3)]
    assert list(Path("leaderboard/plots/b").glob("ablation-*ratio.svg"))


def test_a_local_operator_runs_on_workers_and_editing_it_designs_again(run, project):
    mine = entry({"name": "brightest", "features": "oracle"})
    result = run(mine, options=["--workers", "1"])
    assert result.exit_code == 0, result.output
    assert result.stages["design"] == 1 and records()["designed", 0].training[0].design[0].classes == 3
    assert run(mine).stages == {}
    (project / "mine.py").write_text(PLUGINS.replace("[-3:]", "[-4:]"))
    assert run(mine).exit_code == 0 and records()["designed", 0].training[0].design[0].classes == 4


CLOSEST = {"name": "closest", "classes": 6, "features": "oracle"}


@pytest.mark.parametrize(
    ("designed", "message"),
    [
        (entry({"name": "budget", "images": 97}), "`images` is 97, and there are only 96"),
        (entry({"name": "budget", "images": 50, "classes": 4}), "need 2 classes of 13 images"),
        (entry([CLOSEST, {"name": "budget", "images": 73}]), "design[1]: `images` is 73, and there are only 72"),
        (entry(CLOSEST | {"classes": 9}), "`classes` is 9, and there are only 8"),
        (entry({"name": "split", "parts": 16, "features": "oracle"}), "'class0' has 12 images, too few to split"),
        (entry([CLOSEST, {"name": "split", "parts": 4}, {"name": "split", "parts": 4}]), "has 3 images, too few"),
        (entry([CLOSEST, {"name": "group", "size": 4}]), "6 classes don't divide into groups of 4"),
        (entry({"name": "group", "size": 8, "features": "oracle"}), "leaves a single class"),
        (entry({"name": "diversity", "classes": 3, "bin": 1, "bins": 4, "features": "oracle"}), "4 bins has 2"),
        (entry(CLOSEST, method="protonet", train={"ways": 7}), "training classes"),
        (entry({"name": "split", "parts": 3}), "no power of 2"),
        (entry({"name": "split", "parts": 2}), "Name their backbone"),
        (entry(CLOSEST | {"features": "oracel"}), "no backbone is named 'oracel'"),
        (entry("clossest"), "Did you mean 'closest'?"),
        (entry([7]), "give an operator's name"),
        (entry([CLOSEST], grid={"train.design.split.parts": [2]}), "'split' must pick one of [closest]"),
        (entry("careless"), "it left out 72 images"),
        (entry("crashing"), "ZeroDivisionError: division by zero (at mine.py:"),
        (entry("peeking"), "Set `uses_test_classes = True`"),
        (entry(None, train={"validate_on": "digits"}), "validation needs a val split"),
    ],
)
def test_an_impossible_design_is_refused_before_any_work(run, designed, message):
    result = run(entry(None, "fine"), designed)
    assert result.exit_code and message in result.stderr and "benchmarks.yaml:" in result.stderr
    assert not result.stages


def test_a_design_cant_look_at_its_own_backbone(run):
    circular = {"oracle": ORACLE | {"train": TRAIN | {"design": CLOSEST}}}
    assert "in a circle" in run(entry(CLOSEST), backbones=circular).stderr


def test_pictures_of_a_design_train_only_its_reference(run, cli):
    closest = entry({"name": "closest", "classes": 3, "features": "oracle"}, "$close$")
    split = entry({"name": "split", "parts": 4, "features": "oracle"}, "split")
    assert run(closest, split, entry(None, "plain"), options=["--dry-run"]).exit_code == 0
    with listening(jobs := Jobs()):
        assert cli("picture", "closeness", "$close$", "split", "--to", "c.svg").exit_code == 0
        assert cli("picture", "design", "split", "--class", "class2", "--to", "one.png").exit_code == 0
        assert cli("picture", "design", "split", "--to", "some.png").exit_code == 0
        assert cli("picture", "diversity", "split", "--to", "d.pdf").exit_code == 0
    assert jobs.stages.count("train") == 1 and jobs.stages.count("embed") == 2
    assert "keeps 3 of 8 classes" in Path("c.svg").read_text() and Path("d.pdf").stat().st_size > 10_000
    assert Image.open("some.png").height - Image.open("one.png").height == pytest.approx(4 * (CAPTION + TILE), abs=1)
    assert "has no `design`" in cli("picture", "design", "plain", "--to", "x.png").stderr
    assert "keeps no class 'pear'" in cli("picture", "design", "split", "--class", "pear", "--to", "x.png").stderr


def test_the_manual(cli, project):
    page = (ROOT / "docs" / "base-design.md").read_text(encoding="utf-8")
    suite, own_entry = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    (project / "mine.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    (project / "suite.yaml").write_text("plugins: [mine.py]\n" + suite + re.sub("(?m)^", "      ", own_entry))
    assert "design glyphs by typical" in cli("run", "suite.yaml", "--dry-run").stdout
    assert cli("check", "mine.py").exit_code == 0


def test_the_study_is_valid_without_its_data(cli):
    result = cli("run", ROOT / "studies" / "base-design.yaml", "--all", "--dry-run")
    assert result.exit_code == 0 and result.stdout.count("download, and all that follows") == 5
