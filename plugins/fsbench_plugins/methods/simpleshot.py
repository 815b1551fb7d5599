from typing import Literal

from torch import Tensor

from fsbench import Episodes, Method, cosine_similarities, squared_distances


class SimpleShot(Method):
    """SimpleShot: the nearest class mean, after centring and normalising the features.

    The centre is the mean of the base classes' features. Without a training split nothing is centred, since the test
    pool's mean would be a leak.
    """

    citation = (
        "Wang, Chao, Weinberger and van der Maaten. "
        "SimpleShot: Revisiting Nearest-Neighbor Classification for Few-Shot Learning. 2019."
    )

    centre: bool = True
    """Subtract the base classes' mean."""
    normalize: bool = True
    distance: Literal["euclidean", "cosine"] = "euclidean"
    """The paper's is Euclidean, and EasyFSL's is the cosine. On normalised features they agree at one shot."""

    def observe_base(self, features: Tensor | None, labels: Tensor | None) -> None:
        self.mean = features.mean(0) if self.centre and features is not None else 0.0
        if self.centre and features is None:
            self.note("not centred: there is no training split")

    def transform(self, features: Tensor) -> Tensor:
        return super().transform(features - self.mean)

    def predict(self, episodes: Episodes) -> Tensor:
        if self.distance == "cosine":
            return cosine_similarities(episodes.queries, episodes.prototypes)
        return -squared_distances(episodes.queries, episodes.prototypes)
