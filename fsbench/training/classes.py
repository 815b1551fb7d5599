"""The images that a training is given."""

from dataclasses import dataclass

from fsbench.embedding import Images


@dataclass(frozen=True)
class Classes:
    """Images in class order, and how many each class has."""

    images: Images
    sizes: tuple[int, ...]

    def resident(self) -> "Classes":
        return Classes(self.images.resident(), self.sizes)
