"""What a protocol may ask of the planner."""

from typing import Any

import numpy as np
import pytest

import fsbench
from fsbench.contracts.arrangement import Arrangement
from fsbench.registry.hooks import listening
from samples import Jobs, blobs


class WithStrangers(Arrangement):
    def score(self, setting, method, features, metrics, extras):
        strangers = extras["strangers"].transform(extras["strangers"].features)
        return {"nearness": (features @ strangers.T).amax(1).double().numpy()}


class NearStrangers(fsbench.Protocol):
    """Each test image's greatest product with an image of a second dataset."""

    default_metrics = ()
    strangers: Any

    def title(self):
        return "strangers"

    def own_metrics(self):
        return ("nearness",)

    def datasets(self, metrics):
        return {"strangers": self.strangers}

    def arrange(self, pools, split, metrics, datasets):
        return WithStrangers(pools[split], {"strangers": datasets["strangers"]["test"]})


def test_any_protocol_can_have_a_second_dataset_embedded(project, features_file):
    def unit(vectors):
        return vectors / np.linalg.norm(np.asarray(vectors), axis=1, keepdims=True)

    protocol = {"name": NearStrangers, "strangers": {"name": "features", "path": "strangers.npz"}}
    for seed in 1, 2:  # The second finds the first in the cache, and must not take it.
        strangers, labels = blobs(classes=3, seed=seed)
        np.savez("strangers.npz", features=strangers, labels=labels)
        table = fsbench.evaluate({"name": "protonet", "normalize": True}, blobs(), protocol=protocol, progress=False)
        expected = np.asarray(unit(blobs()[0]) @ unit(strangers).T).max(1).mean()
        assert table["mean"].item() == pytest.approx(100 * expected, abs=0.01)


def test_tuning_on_an_episode_file_is_refused_before_any_data_is_read(project):
    dataset = {"name": "features", "path": "absent.npz"}
    entries = ["protonet", {"method": "ridge", "tune": {"method.penalty": [1, 10]}}]
    with listening(jobs := Jobs()), pytest.raises(fsbench.FsbenchError, match=r"entries\[1\].tune: tuning needs"):
        fsbench.evaluate(entries, dataset, protocol="episode-file", path="absent.csv")
    assert not jobs.stages
