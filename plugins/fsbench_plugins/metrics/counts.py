"""The counts behind the metrics that average over classes."""

from torch import Tensor


def class_counts(scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each episode and class: its queries, the queries predicted as it, and those that are both."""
    predicted = scores.argmax(2)

    def count(classes: Tensor, counted: Tensor) -> Tensor:
        return labels.new_zeros(len(scores), scores.shape[2]).scatter_add_(1, classes, counted).cpu().double()

    every = labels.new_ones(labels.shape)
    return count(labels, every), count(predicted, every), count(labels, every * (predicted == labels))
