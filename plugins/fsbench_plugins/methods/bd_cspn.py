from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from fsbench import Episodes, cosine_similarities
from fsbench_plugins.methods.parts.rectification import Rectification
from fsbench_plugins.methods.parts.vectors import VectorMethod


class BDCSPN(VectorMethod):
    """BD-CSPN: the nearest prototype by cosine, after two corrections from the queries.

    The queries are shifted so that their mean is the support's. Then each prototype becomes a weighted mean of its
    support and of the queries that most surely belong to it.
    """

    citation = "Liu, Song and Qin. Prototype Rectification for Few-Shot Learning. ECCV 2020."
    transductive = True

    normalize: bool = True
    pseudo_labels: PositiveInt | None = 8
    """The most queries that join a class: the paper's Z. With null all do, as in EasyFSL."""
    temperature: PositiveFloat = 10.0
    """Multiplies the cosines that weigh a class's images: the paper's epsilon. EasyFSL's is 1."""
    classify_shifted: bool = True
    """Classify the shifted queries. EasyFSL shifts them only to correct the prototypes."""

    def predict(self, episodes: Episodes) -> Tensor:
        rectified = Rectification(episodes, self.pseudo_labels)
        prototypes = rectified.within_class(self.temperature)
        if self.classify_shifted:
            return rectified.cosines_to(prototypes)[..., rectified.known :].mT
        return cosine_similarities(episodes.queries, prototypes)
