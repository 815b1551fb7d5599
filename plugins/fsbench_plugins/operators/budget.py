from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveInt

from fsbench import FsbenchError, Layout, Operator, TrainingSet
from fsbench_plugins.operators.base import CITATION, check_class_count


class Budget(Operator):
    """Keep a fixed number of images, spread evenly over classes that are drawn at random.

    Where the images don't divide, some classes get one more. Classes that are too small for their share aren't drawn.
    """

    citation = CITATION
    drops_images = True

    images: PositiveInt
    """How many images to keep in all."""
    classes: PositiveInt | None = None
    """Over how many classes. By default, all that there are."""

    def outline(self, layout: Layout) -> Sequence[int]:
        count, total = self.classes or len(layout.sizes), sum(layout.sizes)
        check_class_count(count, layout)
        if self.images > total:
            raise FsbenchError(f"`images` is {self.images:,}, and there are only {total:,}. Lower it.")
        if self.images < count:
            raise FsbenchError(
                f"{self.images:,} images can't fill {count:,} classes. Raise `images`, or lower `classes`."
            )
        each, spare = divmod(self.images, count)
        for share, wanted in (each, count), (each + 1, spare):
            if (found := sum(size >= share for size in layout.sizes)) < wanted:
                raise FsbenchError(
                    f"{self.images:,} images in {count:,} classes need {wanted:,} classes of {share:,} images, and "
                    f"{found:,} are that large. Lower `images`, or change `classes`."
                )
        return [each + 1] * spare + [each] * (count - spare)

    def apply(self, images: TrainingSet) -> ArrayLike:
        sizes, labels = np.array(images.layout.sizes), np.full_like(images.labels, self.LEFT_OUT)
        undrawn = images.random.permutation(len(sizes))
        for share in self.outline(images.layout):
            label = undrawn[(sizes[undrawn] >= share).argmax()]
            labels[images.spans[label]][images.random.permutation(sizes[label])[:share]] = label
            undrawn = undrawn[undrawn != label]
        return labels
