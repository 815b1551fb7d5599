from dataclasses import replace
from typing import Annotated

from pydantic import Field
from torch import nn

from fsbench import Backbone, Preprocessing

LARGEST_DEFAULT_SIZE = 32


class Pixels(Backbone):
    """The raw pixels: the floor that any learned feature should beat."""

    size: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The side of the image. Defaults to the dataset's, up to 32."""

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        return replace(usual, size=self.size or min(usual.size, LARGEST_DEFAULT_SIZE), resize=None)

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        return nn.Identity()
