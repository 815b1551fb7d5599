from typing import Literal

from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch.nn.utils.parametrizations import weight_norm

from fsbench import Episodes, Method, cosine_similarities


class Classifier(Method):
    """Plain pretraining: a softmax classifier over all the training classes.

    The classifier is dropped for testing, and a query takes the class mean with the highest cosine. That is the
    paper's Classifier-Baseline. Train a named backbone with it to give other methods their features or their start.
    """

    citation = (
        "Chen, Liu, Xu, Darrell and Wang. "
        "Meta-Baseline: Exploring Simple Meta-Learning for Few-Shot Learning. ICCV 2021."
    )
    free_after_training = ("normalize", "scale")

    logits: Literal["linear", "cosine"] = "linear"
    """The classifier. "cosine" is that of Baseline++: each class's cosine, times a length that the class learns."""
    scale: PositiveFloat = 2.0
    """Multiplies cosine logits. The authors of Baseline++ use 2 for up to 200 training classes, and 10 for more."""

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        if self.logits == "cosine":
            return weight_norm(nn.Linear(shape[0], classes, bias=False))
        return nn.Linear(shape[0], classes)

    def class_weights(self) -> tuple[Tensor, Tensor | None]:
        # With no bias, an image's length changes no answer, so cosine logits needn't normalise it.
        assert isinstance(self.head, nn.Linear)
        return self.head.weight * (self.scale if self.logits == "cosine" else 1), self.head.bias

    def batch_loss(self, features: Tensor, labels: Tensor) -> Tensor:
        if self.logits == "cosine":
            features = self.scale * normalize(features, dim=1)
        return cross_entropy(self.head(features), labels)

    def predict(self, episodes: Episodes) -> Tensor:
        return cosine_similarities(episodes.queries, episodes.prototypes)
