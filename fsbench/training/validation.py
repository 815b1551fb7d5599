"""Scoring a checkpoint on the validation classes."""

import copy

import torch

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.embedding import encode_all, transform_pool
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.scoring import predict
from fsbench.retrieval.metrics import Recall
from fsbench.retrieval.scoring import score_retrieval
from fsbench.suite.recipe import Recipe
from fsbench.training.classes import Classes


@torch.no_grad()
def validation_accuracy(method: Method, recipe: Recipe, train: Classes, val: Classes) -> float:
    """The accuracy on one fixed set of episodes, or Recall@1 for a method without `predict`.

    The method's modules must be in evaluation mode.
    """
    method = copy.copy(method)  # What it observes here must not reach the next training step.
    if method.looks_at_base:
        labels = torch.repeat_interleave(torch.tensor(train.sizes)).to(train.images.device)
        method.observe_base(encode_all(method, train.images, recipe.precision), labels)
    features = transform_pool(method, encode_all(method, val.images, recipe.precision))
    if not overrides(method, Method, "predict"):
        return float(score_retrieval(method, features, val.sizes, {"recall": Recall(k=1)})["recall"][0])

    protocol = EpisodeProtocol(**recipe.validation.model_dump(exclude={"every"}))
    correct = 0.0
    for draw in protocol.draws(val.sizes):
        answers = predict(method, features, draw, protocol.seed).argmax(2).cpu().numpy()
        correct += (answers == draw.query_labels).mean(1).sum()
    return float(correct / protocol.episodes)
