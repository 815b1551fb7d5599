import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fsbench import Episodes, Method, cosine_similarities


class MetaBaseline(Method):
    """Meta-Baseline: the class mean with the highest cosine, on a classifier that is trained further on episodes.

    Start it from a backbone that `classifier` has trained. The softmax's scale is learned with the backbone.
    """

    citation = (
        "Chen, Liu, Xu, Darrell and Wang. "
        "Meta-Baseline: Exploring Simple Meta-Learning for Few-Shot Learning. ICCV 2021."
    )
    needs_training = True

    scale: PositiveFloat = 10.0
    """Where the learned scale starts."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        return nn.ParameterDict({"scale": torch.tensor(self.scale)})

    def predict(self, episodes: Episodes) -> Tensor:
        return self.head.get_parameter("scale") * cosine_similarities(episodes.queries, episodes.prototypes)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        return cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())
