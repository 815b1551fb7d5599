"""What a method implements that gives a linear classifier new classes."""

import torch
from torch import Tensor

from fsbench.contracts.classifier import Classifier
from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.errors import FsbenchError


class ClassAdder(Method):
    """A method that makes a row of weights for each class from its shots. `new_rows` is all that it needs.

    It serves the `class-addition` protocol and `fsbench.add_classes`, and episodes too.
    """

    def new_rows(self, episodes: Episodes, adds: bool) -> tuple[Tensor, Tensor]:
        """The weights (episodes, ways, d) and biases (episodes, ways) for the classes of the support.

        With `adds` they will compete with `old_rows()`, and otherwise they replace them.
        """
        raise NotImplementedError

    def old_rows(self) -> Classifier:
        """What the new rows are added to: the classifier as it is, unless the method has to change it."""
        return self.classifier

    @property
    def needs_classifier(self) -> bool:
        """Whether `new_rows` reads `self.classifier` even when it replaces it."""
        return True

    @property
    def classifier(self) -> Classifier:
        """The backbone's own classifier, as it was trained. The harness sets it."""
        if (classifier := getattr(self, "_classifier", None)) is None:
            raise FsbenchError("there is no classifier here. To get one, have `needs_classifier` return True.")
        return classifier

    @classifier.setter
    def classifier(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict(self, episodes: Episodes) -> Tensor:
        weights, biases = checked_rows(self, episodes, adds=False)
        return torch.baddbmm(biases[:, None], episodes.queries, weights.mT)


def checked_rows(method: ClassAdder, episodes: Episodes, adds: bool) -> tuple[Tensor, Tensor]:
    rows, expected = method.new_rows(episodes, adds), (len(episodes), episodes.ways, *episodes.queries.shape[2:])
    shapes = [getattr(part, "shape", None) for part in rows] if isinstance(rows, tuple) else []
    if shapes != [expected, expected[:2]]:
        raise FsbenchError(
            f"`new_rows` must return weights of shape (episodes, ways, d) = {expected}, "
            "and biases of shape (episodes, ways)."
        )
    if not all(part.isfinite().all() for part in rows):
        raise FsbenchError("the new rows hold NaN or infinite weights. If they are trained, lower the learning rate.")
    return rows[0].detach().float(), rows[1].detach().float()
