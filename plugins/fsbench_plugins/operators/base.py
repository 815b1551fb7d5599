"""What the operators of Sbai et al. share."""

from collections.abc import Sequence

from numpy.typing import ArrayLike
from pydantic import PositiveInt

from fsbench import FsbenchError, Layout, Operator, TrainingSet

CITATION = "Sbai, Couprie and Aubry. Impact of Base Dataset Design on Few-shot Image Classification. ECCV 2020."


class ClassChoice(Operator):
    """Keeps some classes whole, and leaves out the rest."""

    citation = CITATION
    drops_images = True

    classes: PositiveInt
    """How many classes to keep."""

    def choose(self, images: TrainingSet) -> ArrayLike:
        """The numbers of the classes to keep."""
        raise NotImplementedError

    def apply(self, images: TrainingSet) -> ArrayLike:
        return images.keep(self.choose(images))

    def outline(self, layout: Layout) -> Sequence[int]:
        check_class_count(self.classes, layout)
        return sorted(layout.sizes)[-self.classes :]


def check_class_count(classes: int, layout: Layout) -> None:
    if classes > len(layout.sizes):
        raise FsbenchError(f"`classes` is {classes:,}, and there are only {len(layout.sizes):,}. Lower it.")
