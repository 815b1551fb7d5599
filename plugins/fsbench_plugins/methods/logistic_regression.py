import math

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.regression import RidgeRegression
from fsbench_plugins.methods.parts.vectors import VectorMethod

TOLERANCE = 1e-5
STEPS_BETWEEN_CHECKS = 10  # A check waits for the device.


class LogisticRegression(VectorMethod):
    """Multinomial logistic regression with an L2 penalty, as in scikit-learn.

    The softmax's curvature is at most 1/2 (Böhning 1992). Minimising that bound is a ridge regression whose matrix
    never changes, so a step is one small product. Nesterov's momentum speeds the steps up.
    """

    citation = (
        "Tian, Wang, Krishnan, Tenenbaum and Isola. "
        "Rethinking Few-Shot Image Classification: a Good Embedding Is All You Need? ECCV 2020."
    )
    batch_bytes = 64 * 2**20

    normalize: bool = True
    penalty: PositiveFloat = 1.0
    """The weight of half the squared length of the weights: 1 / C in scikit-learn."""
    steps: PositiveInt = 1000
    """The most steps. They end sooner once the support's scores have settled."""

    def shortest_length(self, dimensions: int) -> float:
        return 0.1 * math.sqrt(self.penalty)

    def predict(self, episodes: Episodes) -> Tensor:
        # For two classes scikit-learn fits one vector, the difference of our two, which doubles the penalty.
        penalty = self.penalty * (2 if episodes.ways == 2 else 1)
        regression = RidgeRegression(episodes.support, 2 * penalty)
        fit, labels = regression.smoother(), episodes.support_one_hot.mT.contiguous()

        scores = ahead = torch.zeros_like(labels)
        age = labels.new_zeros(len(episodes), 1, 1)
        for step in range(1, self.steps + 1):
            targets = ahead.add(labels - ahead.softmax(1), alpha=2)
            fitted = fit(targets)
            descent, move, scores = fitted - ahead, fitted - scores, fitted
            if step % STEPS_BETWEEN_CHECKS == 0 and descent.abs().max() < TOLERANCE:
                break
            # An episode's momentum starts afresh when it has led uphill.
            age = (age + 1) * ((descent * move).sum((1, 2), keepdim=True) > 0)
            ahead = scores.addcmul(move, age / (age + 3))
        else:
            self.note("not converged in every episode: raise `steps` or `penalty`, or normalise")
        return regression.predict(targets, episodes.queries).mT
