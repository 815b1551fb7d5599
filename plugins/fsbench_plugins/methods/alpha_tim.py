from typing import Annotated

from pydantic import Field, NonNegativeFloat
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.tim import TIM


class AlphaTIM(TIM):
    """alpha-TIM: TIM with Tsallis entropies, which forgive uneven classes.

    The entropy of p is (1 - sum(p ** alpha)) / (alpha - 1). The larger alpha is, the less it pulls the queries' mean
    prediction towards uniform.
    """

    citation = (
        "Veilleux, Boudiaf, Piantanida and Ben Ayed. "
        "Realistic Evaluation of Transductive Few-Shot Learning. NeurIPS 2021."
    )

    alpha: Annotated[float, Field(gt=1)] | None = None
    """By default the authors' choice for the mean number of shots: 2 below two shots, 7 from five, and 5 between."""
    cross_entropy_weight: NonNegativeFloat = 1.0
    conditional_entropy_weight: NonNegativeFloat = 1.0

    def query_slopes(self, episodes: Episodes, probabilities: Tensor, logs: Tensor) -> Tensor:
        shots = episodes.support_labels.shape[1] / episodes.ways
        alpha = self.alpha or (2 if shots < 2 else 5 if shots < 5 else 7)
        marginal = self.marginal_entropy_weight * probabilities.mean(2, keepdim=True) ** (alpha - 1)
        slopes = (marginal * probabilities).sub_((alpha * logs).exp_(), alpha=self.conditional_entropy_weight)
        return slopes.mul_(alpha / (alpha - 1))
