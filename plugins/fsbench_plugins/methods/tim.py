from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.heads import Distance
from fsbench_plugins.methods.parts.tuning import TunedPrototypes


class TIM(TunedPrototypes):
    """TIM: maximise the mutual information between the queries and their predicted classes.

    This is TIM-GD. Adam moves the prototypes to lower the support's cross-entropy and each query's entropy, and to
    raise the entropy of the queries' mean prediction. That last term expects the classes to be about equally common.
    """

    citation = (
        "Boudiaf, Ziko, Rony, Dolz, Piantanida and Ben Ayed. "
        "Transductive Information Maximization for Few-Shot Learning. NeurIPS 2020."
    )
    transductive = True

    steps: NonNegativeInt = 1000
    temperature: PositiveFloat = 15.0
    distance: Distance = "squared-euclidean"
    cross_entropy_weight: NonNegativeFloat = 0.1
    """The weight of the support's cross-entropy."""
    marginal_entropy_weight: NonNegativeFloat = 1.0
    """The weight of the entropy of the queries' mean prediction."""
    conditional_entropy_weight: NonNegativeFloat = 0.1
    """The weight of the mean entropy of each query's prediction."""

    def support_weight(self) -> float:
        return self.cross_entropy_weight

    def query_slopes(self, episodes: Episodes, probabilities: Tensor, logs: Tensor) -> Tensor:
        marginal_logs = probabilities.mean(2, keepdim=True).clamp_min_(1e-30).log_()
        slopes = (self.marginal_entropy_weight * marginal_logs).sub(logs, alpha=self.conditional_entropy_weight)
        return slopes.mul_(probabilities)
