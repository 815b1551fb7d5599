from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.functional import cross_entropy, linear
from torch.nn.modules.batchnorm import _BatchNorm

from fsbench import Episodes
from fsbench_plugins.methods.parts.inner_loop import InnerLoop


class MAML(InnerLoop):
    """MAML: learn weights from which a few gradient steps on the support fit the whole network to an episode.

    As in the paper, batch norm always uses the statistics of the batch at hand. The queries are one batch, so the
    method is transductive. An episode adapts a copy of the weights, and the backbone stays as it is.
    """

    citation = "Finn, Abbeel and Levine. Model-Agnostic Meta-Learning for Fast Adaptation of Deep Networks. ICML 2017."
    transductive = True
    inputs = "images"

    def transform(self, features: Tensor) -> Tensor:
        return features  # These are images. `normalize` is for what the backbone makes of them.

    def adapted_scores(self, episodes: Episodes, steps: int) -> Tensor:
        start = [*self._adaptable().values(), *self.first_head(episodes.ways)]
        scores = []
        # Each episode has its own weights. Batching them takes grouped convolutions, which halve a CPU's speed.
        for support, labels, queries in zip(episodes.support, episodes.support_labels, episodes.queries, strict=True):
            weights = start
            for _ in range(steps):
                pairs = zip(weights, self._gradients(weights, support, labels), strict=True)
                weights = [weight.sub(gradient, alpha=self.inner_lr) for weight, gradient in pairs]
            scores.append(self._logits(weights, queries))
        return torch.stack(scores)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        images = episodes.support[0].contiguous(memory_format=torch.channels_last)
        with torch.no_grad():  # MAML needs no running statistics, but other methods on this backbone will.
            self.backbone(images)
        return super().episode_loss(episodes, query_labels)

    def _gradients(self, weights: list[Tensor], images: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        second_order = torch.is_grad_enabled() and not self.first_order
        if not second_order:
            weights = [weight.detach().requires_grad_() for weight in weights]
        with torch.enable_grad():
            loss = cross_entropy(self._logits(weights, images), labels)
            return torch.autograd.grad(loss, weights, create_graph=second_order, materialize_grads=True)

    def _logits(self, weights: list[Tensor], images: Tensor) -> Tensor:
        *inner, head_weight, head_bias = weights
        # A batch norm that has no running statistics uses the batch's, in either mode.
        state: dict[str, Any] = dict.fromkeys(self._running_statistics())
        state.update(zip(self._adaptable(), inner, strict=True))
        features = functional_call(self.backbone, state, images.contiguous(memory_format=torch.channels_last))
        return linear(super().transform(features.flatten(1)), head_weight, head_bias)

    def _adaptable(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.backbone.named_parameters() if weight.requires_grad}

    def _running_statistics(self) -> list[str]:
        norms = {name for name, layer in self.backbone.named_modules() if isinstance(layer, _BatchNorm)}
        return [name for name, _ in self.backbone.named_buffers() if name.rpartition(".")[0] in norms]
