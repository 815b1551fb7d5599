from typing import Literal

from torch import Tensor

from fsbench import Episodes, cosine_similarities
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.vectors import CentredMethod


class SimpleShot(CentredMethod):
    """SimpleShot: the nearest class mean, after centring and normalising the features.

    The centre is the mean of the base classes' features. Without a training split nothing is centred, since the test
    pool's mean would be a leak.
    """

    citation = (
        "Wang, Chao, Weinberger and van der Maaten. "
        "SimpleShot: Revisiting Nearest-Neighbor Classification for Few-Shot Learning. 2019."
    )

    distance: Literal["euclidean", "cosine"] = "euclidean"
    """The paper's is Euclidean, and EasyFSL's is the cosine. On normalised features they agree at one shot."""

    def predict(self, episodes: Episodes) -> Tensor:
        if self.distance == "cosine":
            return cosine_similarities(episodes.queries, episodes.prototypes)
        return closeness(episodes.prototypes, episodes.queries).mT
