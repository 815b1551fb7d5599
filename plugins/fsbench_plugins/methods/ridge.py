import math

from pydantic import PositiveFloat
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.regression import RidgeRegression
from fsbench_plugins.methods.parts.vectors import VectorMethod


class Ridge(VectorMethod):
    """Ridge regression onto one-hot labels, solved in closed form: the head of R2-D2.

    It is the same model as scikit-learn's `Ridge`, whose intercept has no penalty.
    """

    citation = (
        "Bertinetto, Henriques, Torr and Vedaldi. Meta-learning with Differentiable Closed-form Solvers. ICLR 2019."
    )

    normalize: bool = True
    penalty: PositiveFloat = 1.0
    """The weight of the squared length of the weights: the paper's lambda, and scikit-learn's `alpha`."""

    def shortest_length(self, dimensions: int) -> float:
        return 0.1 * math.sqrt(self.penalty)

    def predict(self, episodes: Episodes) -> Tensor:
        regression = RidgeRegression(episodes.support, self.penalty)
        return regression.predict(episodes.support_one_hot.mT, episodes.queries).mT
