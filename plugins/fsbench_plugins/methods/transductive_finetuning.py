from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.tuning import TunedPrototypes


class TransductiveFinetuning(TunedPrototypes):
    """Transductive fine-tuning: fit the support, and grow sure of the queries.

    A cosine head starts from the prototypes. Adam minimises the support's cross-entropy plus the mean entropy of the
    queries' predictions. The paper tunes the backbone too; here it stays frozen.
    """

    citation = "Dhillon, Chaudhari, Ravichandran and Soatto. A Baseline for Few-Shot Image Classification. ICLR 2020."
    transductive = True

    steps: NonNegativeInt = 25
    lr: PositiveFloat = 5e-5

    def query_slopes(self, episodes: Episodes, probabilities: Tensor, logs: Tensor) -> Tensor:
        return -probabilities * logs
