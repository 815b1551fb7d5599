"""What MAML and ANIL share: gradient descent on an episode's support, from a learned start."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from fsbench import Episodes, Method


class InnerLoop(Method):
    """A method that adapts a linear head, and perhaps more. The defaults are MAML's for miniImageNet."""

    needs_training = True

    inner_lr: PositiveFloat = 0.01
    """The size of a step on the support."""
    steps: PositiveInt = 10
    """Steps on the support at test time."""
    train_steps: PositiveInt = 5
    """Steps on the support in training."""
    first_order: bool = False
    """In training, take the support's gradients as constants. It is quicker, and needs less memory."""

    def adapted_scores(self, episodes: Episodes, steps: int) -> Tensor:
        """The queries' logits after `steps` steps on the mean cross-entropy of the support."""
        raise NotImplementedError

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        # No training episode has more ways than there are classes. Rows that none reaches stay at zero.
        return nn.ParameterDict({"weight": torch.zeros(classes, shape[0]), "bias": torch.zeros(classes)})

    def first_head(self, ways: int) -> tuple[Tensor, Tensor]:
        """The weight and bias that adaptation starts from. Ways beyond those of training start from zero."""
        weight, bias = (self.head.get_parameter(name)[:ways] for name in ("weight", "bias"))
        return pad(weight, (0, 0, 0, ways - len(weight))), pad(bias, (0, ways - len(bias)))

    def predict(self, episodes: Episodes) -> Tensor:
        return self.adapted_scores(episodes, self.steps)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        return cross_entropy(self.adapted_scores(episodes, self.train_steps).flatten(0, 1), query_labels.flatten())
