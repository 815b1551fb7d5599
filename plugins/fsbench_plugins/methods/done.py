from functools import lru_cache
from typing import Literal

import torch
from torch import Tensor

from fsbench import ClassAdder, Classifier, Episodes

Reference = Literal["flatten", "rank_mean"]


class DONE(ClassAdder):
    """Direct one-shot learning: a class's row is its mean activation, made to look like the classifier's own weights.

    The mean keeps only the order of its entries, and takes its values from the distribution of the trained weights.
    That is quantile normalisation. The bias is the median of the trained ones. Nothing is optimised.
    """

    citation = (
        "Hosoda, Nishida, Seno, Mashita, Kashioka and Ohzawa. A Single Fast Hebbian-like Process Enabling One-shot "
        "Class Addition in Deep Neural Networks without Backbone Modification. Frontiers in Neuroscience 2024."
    )

    reference: Reference = "flatten"
    """`flatten` pools all the weights, as in the paper. `rank_mean` averages the sorted rows, as in its code."""
    ties: Literal["order", "mean"] = "order"
    """Equal activations, such as a ReLU's zeros, get rising weights in their `order`, or share the `mean` of those."""

    def new_rows(self, episodes: Episodes, adds: bool) -> tuple[Tensor, Tensor]:
        values = reference_values(self.classifier, self.reference)
        weights = quantile_normalised(episodes.prototypes, values, shares_ties=self.ties == "mean")
        return weights, self.classifier.bias.quantile(0.5).expand(weights.shape[:2])


@lru_cache(maxsize=1)  # Each batch of trials asks again.
def reference_values(trained: Classifier, reference: Reference) -> Tensor:
    """The d values of every new row, in rising order."""
    weight, (classes, dimensions) = trained.weight, trained.weight.shape
    if reference == "rank_mean":
        return weight.sort(dim=1).values.mean(0)
    # NumPy sorts far faster than torch, whose `quantile` also refuses the weights of 21,000 classes.
    pooled = weight.flatten().cpu().numpy().copy()
    pooled.sort()
    # The quantile at (j + ½) / d, with its place in whole numbers so that no rounding moves it.
    places = (2 * torch.arange(dimensions) + 1) * (classes * dimensions - 1)
    below, part = places // (2 * dimensions), places % (2 * dimensions) / (2 * dimensions)
    values, above = torch.from_numpy(pooled), (below + 1).clamp_max(len(pooled) - 1)
    return torch.lerp(values[below], values[above], part.to(values.dtype)).to(weight.device)


def quantile_normalised(activations: Tensor, values: Tensor, shares_ties: bool = False) -> Tensor:
    """Each vector of (..., d) with its k-th smallest entry replaced by `values[k]`."""
    ordered, order = activations.sort(dim=-1, stable=True)
    values = values.expand_as(ordered)
    if shares_ties:
        runs = torch.searchsorted(ordered, ordered)
        values = torch.zeros_like(ordered).scatter_reduce(-1, runs, values, "mean", include_self=False).gather(-1, runs)
    return torch.empty_like(ordered).scatter_(-1, order, values)
