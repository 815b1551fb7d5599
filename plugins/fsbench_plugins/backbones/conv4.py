from dataclasses import replace
from typing import Annotated

from pydantic import Field
from torch import nn

from fsbench import Backbone, Preprocessing


class Conv4(Backbone):
    """Four blocks of 3×3 convolution, batch norm, ReLU and 2×2 max-pooling: the classic few-shot backbone."""

    citation = "Vinyals, Blundell, Lillicrap, Kavukcuoglu and Wierstra. Matching Networks for One Shot Learning. 2016."

    width: Annotated[int, Field(ge=1, le=4096)] = 64
    """Channels in each block."""
    size: Annotated[int, Field(ge=16, le=1024)] | None = None
    """The side of the image. Defaults to the dataset's."""

    def preprocessing(self, usual: Preprocessing) -> Preprocessing:
        return replace(usual, size=self.size, resize=None) if self.size else usual

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        widths = [preprocessing.channels, self.width, self.width, self.width]
        return nn.Sequential(*(block(inputs, self.width) for inputs in widths))


def block(inputs: int, outputs: int) -> nn.Module:
    # Pooling commutes with ReLU and leaves it a quarter of the work. Batch norm would cancel a bias.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.MaxPool2d(2),
        nn.ReLU(inplace=True),
    )
