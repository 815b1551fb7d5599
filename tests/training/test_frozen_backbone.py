import numpy as np
import pytest
import torch

import fsbench
from fsbench.contracts.preprocessing import Preprocessing
from fsbench.registry.hooks import listening
from fsbench.training.views import Stacked, Views
from samples import Jobs, picture_splits

CONV4 = {"name": "conv4", "size": 16, "width": 8}
FROZEN = {"steps": 2, "frozen": True, "precision": "float32"}
ROUL = {"name": "roul", "clusters": 6, "dim": 16, "batch_clusters": 6, "hidden": 8}


def run(*entries, data=None, protocol="retrieval", backbones=()):
    benchmark = {"dataset": data or picture_splits(), "protocol": protocol, "entries": list(entries)}
    return fsbench.run({"backbones": dict(backbones), "benchmarks": {"b": benchmark}}, device="cpu", progress=False)


def test_all_entries_seeds_and_sweeps_share_the_features():
    recipe = FROZEN | {"views": 2}
    with listening(jobs := Jobs()):
        run(
            {"backbone": CONV4},
            {"method": ROUL, "backbone": "roul"},
            {"method": ROUL | {"refine": True}, "backbone": "roul"},
            {"method": "multi-similarity", "backbone": CONV4, "train": recipe, "grid": {"method.dim": [4, 8]}},
            backbones={"roul": {"method": ROUL, "backbone": CONV4, "train": recipe, "seeds": [0, 1]}},
        )
    assert (jobs.stages.count("embed"), jobs.stages.count("train")) == (3 + 1 + 1, 2 + 2)
    with listening(jobs := Jobs()):
        run({"method": ROUL, "backbone": CONV4, "train": FROZEN | {"views": 3}})
    assert jobs.stages == ["embed", "train", "evaluate"]


@pytest.mark.parametrize("method", ["multi-similarity", "relation-network"])
def test_it_equals_plain_training_of_the_head(method):
    class Fixed(fsbench.Backbone):
        def build(self, preprocessing):
            return torch.nn.Conv2d(3, 4, 2, stride=2).requires_grad_(False)

        def preprocessing(self, usual):
            return Preprocessing(size=16)

    recipe = FROZEN | {"steps": 5, "augment": [], "validation": {"episodes": 5}}
    entry = {"method": method, "backbone": Fixed, "train": recipe, "grid": {"train.frozen": [True, False]}}
    frozen, plain = run(entry, protocol={"episodes": 20, "queries": 5})["mean"]
    assert frozen == pytest.approx(plain, abs=0.3)


def test_training_without_labels_finds_what_tells_new_classes_apart():
    def split(first):
        """The classes differ in a few pixels, and noise fills the others."""
        rng, labels = np.random.default_rng(first), np.arange(32).repeat(12)
        pixels = rng.normal(size=(len(labels), 48))
        pixels[:, :8] = 1.5 * rng.normal(size=(32, 8))[labels] + 0.2 * pixels[:, :8]
        return pixels.reshape(-1, 48, 1, 1).astype(np.float32), first + labels

    method, recipe = ROUL | {"clusters": 32, "batch_clusters": 8}, FROZEN | {"lr": 0.01}
    trained = {"method": method, "backbone": "pixels", "train": recipe, "grid": {"train.steps": [1, 60]}}
    results = run({"backbone": "pixels"}, trained, data={"train": split(0), "test": split(100)})
    raw, at_the_start, roul = results[results.metric == "map@r"]["mean"]
    assert raw + 5 < at_the_start < roul - 3


def test_an_image_that_comes_twice_gets_two_views():
    views = Views(
        Stacked([np.arange(5.0)[:, None] + view / 4 for view in range(3)]), Preprocessing(), torch.device("cpu")
    )
    rows = np.array([3, 1, 4, 3, 1, 4])
    assert views.batch(rows).flatten().tolist() == rows.tolist()
    drawn = torch.stack([views.batch(rows, augment=lambda images: images).flatten() for _ in range(50)])
    assert (drawn.floor() == torch.tensor(rows)).all()
    assert (drawn[:, :3] != drawn[:, 3:]).all()
    assert len(drawn.unique()) == 9


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"method": "protonet", "train": FROZEN}, "no modules of its own"),
        ({"method": "ring-protonet", "train": FROZEN}, "would change no score"),
        ({"method": "matching-networks", "train": FROZEN}, "would change no score"),
        ({"method": "cplae", "train": FROZEN}, "runs the backbone itself"),
        ({"method": ROUL, "train": {"steps": 1, "views": 2}}, "Add `frozen: true`"),
        ({"method": ROUL, "train": FROZEN | {"augment": ["flip"]}}, "Add `views: 2`"),
        ({"method": ROUL, "train": FROZEN | {"augment": [], "views": 1}}, "would be alike"),
        ({"method": ROUL | {"clusters": 9}, "backbone": "roul"}, "`clusters` is 9 here, and .* trained with 6"),
        ({"backbone": "roul"}, "is in the modules of 'roul'"),
    ],
)
def test_what_would_have_no_effect_is_refused(entry, message):
    with pytest.raises(fsbench.FsbenchError, match=message):
        run({"backbone": CONV4} | entry, backbones={"roul": {"method": ROUL, "backbone": CONV4, "train": FROZEN}})
