import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, normalize

from fsbench import Episodes, Method, cosine_similarities


class CosineClassifier(Method):
    """The cosine classifier: a softmax over scaled cosines between an image and a weight vector for each class.

    A new class's weight vector is the mean of its normalised support, and nothing is fine-tuned. The authors' code has
    a bias too, which all classes share and the softmax cancels.
    """

    citation = "Sbai, Couprie and Aubry. Impact of Base Dataset Design on Few-shot Image Classification. ECCV 2020."

    scale: PositiveFloat = 10.0
    """Where the learned scale starts."""
    normalize: bool = True

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        weights = torch.randn(classes, shape[0]) * (2 / shape[0]) ** 0.5
        return nn.ParameterDict({"weights": weights, "scale": torch.tensor(self.scale)})

    def batch_loss(self, features: Tensor, labels: Tensor) -> Tensor:
        cosines = linear(normalize(features, dim=1), normalize(self.head.get_parameter("weights"), dim=1))
        return cross_entropy(self.head.get_parameter("scale") * cosines, labels)

    def class_weights(self) -> tuple[Tensor, None]:
        return self.head.get_parameter("scale") * normalize(self.head.get_parameter("weights"), dim=1), None

    def predict(self, episodes: Episodes) -> Tensor:
        return self.scale * cosine_similarities(episodes.queries, episodes.prototypes)
