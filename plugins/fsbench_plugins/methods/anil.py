import torch
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.inner_loop import InnerLoop


class ANIL(InnerLoop):
    """ANIL: MAML in which only the linear head adapts to an episode.

    The backbone is the same in every episode, so each test image is embedded once, with the batch-norm statistics from
    training. Unlike MAML, it is then inductive.
    """

    citation = (
        "Raghu, Raghu, Bengio and Vinyals. "
        "Rapid Learning or Feature Reuse? Towards Understanding the Effectiveness of MAML. ICLR 2020."
    )

    def adapted_scores(self, episodes: Episodes, steps: int) -> Tensor:
        weight, bias = self.first_head(episodes.ways)
        support, queries, targets = episodes.support, episodes.queries, episodes.support_one_hot.mT
        start = weight @ support.mT + bias[:, None]
        if self.first_order:
            support, start = support.detach(), start.detach()

        # A step adds multiples of the support's vectors to the weights, so it is enough to track those multiples:
        # (episodes, ways, support). The 1 in the products stands for the bias.
        products, multiples = support @ support.mT + 1, torch.zeros_like(targets)
        for _ in range(steps):
            errors = torch.baddbmm(start, multiples, products).softmax(1) - targets
            multiples = multiples - self.inner_lr / support.shape[1] * errors
        weight, bias = weight + multiples @ support, bias + multiples.sum(2)
        return (weight @ queries.mT).mT + bias[:, None]
