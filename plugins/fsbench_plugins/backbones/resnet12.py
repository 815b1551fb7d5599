import re
from itertools import pairwise
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, max_pool2d

from fsbench import Preprocessing
from fsbench_plugins.backbones.adjustable import AdjustableBackbone
from fsbench_plugins.backbones.layers import Stages, conv, projection

Width = Annotated[int, Field(ge=1, le=4096)]
SLOPE = 0.1


class ResNet12(AdjustableBackbone):
    """Four residual blocks of three convolutions, with leaky ReLU and max-pooling, as FEAT has it. No DropBlock."""

    citation = (
        "Oreshkin, Rodríguez and Lacoste. TADAM: Task Dependent Adaptive Metric for Improved Few-Shot Learning. 2018."
    )

    widths: tuple[Width, Width, Width, Width] = (64, 160, 320, 640)
    """Channels in each block. The narrower form has [64, 128, 256, 512]."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        shapes = pairwise([preprocessing.channels, *self.widths])
        return Stages(**{f"layer{number}": Block(*shape) for number, shape in enumerate(shapes, start=1)})

    def adapt_weights(self, tensors: dict[str, Tensor], module: nn.Module) -> dict[str, Tensor]:
        """Many libraries wrap each block in a sequence of one: `layer1.0.conv1`."""
        return {re.sub(r"\b(layer\d)\.0\.", r"\1.", name): tensor for name, tensor in tensors.items()}


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv(inputs, outputs), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs), nn.BatchNorm2d(outputs)
        self.conv3, self.bn3 = conv(outputs, outputs), nn.BatchNorm2d(outputs)
        self.downsample = projection(inputs, outputs)

    def forward(self, maps: Tensor) -> Tensor:
        residual = leaky_relu(self.bn1(self.conv1(maps)), SLOPE, inplace=True)
        residual = leaky_relu(self.bn2(self.conv2(residual)), SLOPE, inplace=True)
        maps = self.bn3(self.conv3(residual)).add_(self.downsample(maps))
        # Pooling commutes with the activation and leaves it a quarter of the work.
        return leaky_relu(max_pool2d(maps, 2), SLOPE, inplace=True)
