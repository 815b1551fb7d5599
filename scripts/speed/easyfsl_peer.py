"""EasyFSL 1.5.0's eight methods that need no extra weights, each beside the fsbench method that does the same."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from easyfsl import methods
from easyfsl.datasets import FeaturesDataset
from easyfsl.samplers import TaskSampler
from easyfsl.utils import evaluate
from torch import Tensor
from torch.utils.data import DataLoader, Sampler

from fsbench import Method
from fsbench.embedding import transform_pool
from fsbench.episodes.sampler import Draw
from fsbench.episodes.scoring import predict
from fsbench_plugins.methods import (
    bd_cspn,
    finetune,
    laplacianshot,
    protonet,
    pt_map,
    simpleshot,
    tim,
    transductive_finetuning,
)

THEIR_NAMES = {"steps": "fine_tuning_steps", "lr": "fine_tuning_lr", "regularization": "lambda_regularization"}


@dataclass(frozen=True)
class Pair:
    """`settings` are those of EasyFSL's own benchmark. `departures` make fsbench leave the paper where EasyFSL does."""

    ours: type[Method]
    theirs: type[methods.FewShotClassifier]
    settings: dict[str, Any] = field(default_factory=dict)
    departures: dict[str, Any] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)

    def parameters(self) -> dict[str, Any]:
        """For fsbench's own form of the method, which is the paper's."""
        return {"normalize": True, **self.settings}

    def method(self, like_easyfsl: bool = True) -> Method:
        return self.ours(**self.parameters(), **(self.departures if like_easyfsl else {}))

    def classifier(self) -> methods.FewShotClassifier:
        names = THEIR_NAMES | self.renamed
        return self.theirs(feature_normalization=2, **{names.get(key, key): v for key, v in self.settings.items()})


TUNING = {"lr": 1e-4, "temperature": 10}
RECTIFYING = {"temperature": 1, "classify_shifted": False}
PAIRS = {
    "protonet": Pair(protonet.ProtoNet, methods.PrototypicalNetworks),
    "simpleshot": Pair(simpleshot.SimpleShot, methods.SimpleShot, departures={"distance": "cosine"}),
    "finetune": Pair(finetune.Finetune, methods.Finetune, {"steps": 50, **TUNING}),
    "bd-cspn": Pair(bd_cspn.BDCSPN, methods.BDCSPN, departures={"pseudo_labels": None, **RECTIFYING}),
    "laplacianshot": Pair(
        laplacianshot.LaplacianShot,
        methods.LaplacianShot,
        {"steps": 10, "neighbours": 3, "regularization": 0.1},
        {"rectification": "within-class", **RECTIFYING},
        {"steps": "inference_steps", "neighbours": "knn"},
    ),
    "pt-map": Pair(
        pt_map.PTMAP,
        methods.PTMAP,
        {"steps": 30, "lr": 0.3, "regularization": 10},
        {"centre": False, "negatives": "zero"},
    ),
    "tim": Pair(
        tim.TIM,
        methods.TIM,
        {"steps": 50, "lr": 1e-3, "temperature": 10, "cross_entropy_weight": 1, "conditional_entropy_weight": 0.5},
        {"distance": "cosine"},
    ),
    "transductive-finetuning": Pair(
        transductive_finetuning.TransductiveFinetuning,
        methods.TransductiveFinetuning,
        {"steps": 10, **TUNING},
        {"distance": "euclidean"},
    ),
}


def timers(pair: Pair, dataset: FeaturesDataset, ways: int, shots: int, device: str) -> list[Callable[[int], float]]:
    """From episodes to the seconds of EasyFSL's `evaluate`, on one thread and on all: small episodes prefer one."""
    own_threads = torch.get_num_threads()

    def seconds(threads: int, episodes: int) -> float:
        with patch.object(Sampler, "__init__", lambda *_, **__: None):  # It passes an argument that torch has dropped.
            sampler = TaskSampler(dataset, n_way=ways, n_shot=shots, n_query=15, n_tasks=episodes)
        loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn)
        classifier = pair.classifier().to(device)
        torch.set_num_threads(threads)
        began = time.perf_counter()
        evaluate(classifier, loader, device=device, use_tqdm=False)
        taken = time.perf_counter() - began
        torch.set_num_threads(own_threads)
        return taken

    return [partial(seconds, threads) for threads in sorted({1, own_threads})]


def as_dataset(features: Tensor, labels: Tensor) -> FeaturesDataset:
    return FeaturesDataset(labels.tolist(), features, [str(label) for label in labels.unique().tolist()])


@torch.no_grad()
def agreement(pair: Pair, features: Tensor, draw: Draw) -> float:
    """The share of the queries in these episodes that get the same class from both. EasyFSL gets `features`' dtype."""
    method, classifier = pair.method(), pair.classifier()
    ours = predict(method, transform_pool(method, features.float()), draw, seed=0).argmax(2)
    theirs = []
    for support, labels, queries in zip(draw.support, draw.support_labels, draw.queries, strict=True):
        classifier.process_support_set(features[support], torch.tensor(labels, device=features.device))
        theirs.append(classifier(features[queries]).argmax(1))
    return float((ours == torch.stack(theirs)).cpu().double().mean())
