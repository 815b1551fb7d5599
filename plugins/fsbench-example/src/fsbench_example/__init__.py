from typing import Annotated

from pydantic import Field
from torch import Tensor
from torch.nn.functional import normalize

import fsbench


class RootedCosine(fsbench.Method):
    """The nearest class mean by cosine, after a root that evens out the features' sizes."""

    power: Annotated[float, Field(gt=0, le=1)] = 0.5
    """1 leaves the features as they are."""

    def observe_base(self, features: Tensor | None, labels: Tensor | None) -> None:
        # The centre comes from the training classes. That of the test images would be a leak.
        self.centre = 0.0 if features is None else self.rooted(features).mean(0)

    def transform(self, features: Tensor) -> Tensor:
        return normalize(self.rooted(features) - self.centre, dim=1)

    def predict(self, episodes: fsbench.Episodes) -> Tensor:
        return fsbench.cosine_similarities(episodes.queries, episodes.prototypes)

    def rooted(self, features: Tensor) -> Tensor:
        return features.sign() * features.abs() ** self.power
