import re
from typing import Annotated, Literal

from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import relu

from fsbench import Preprocessing
from fsbench_plugins.backbones.adjustable import AdjustableBackbone
from fsbench_plugins.backbones.layers import Stages, conv

STEM_WIDTH = 16


class WideResNet(AdjustableBackbone):
    """Three stages of wide pre-activation blocks, without dropout. By default WRN-28-10, with 640 features."""

    citation = "Zagoruyko and Komodakis. Wide Residual Networks. 2016."

    depth: Literal[10, 16, 22, 28, 34, 40] = 28
    """The number of layers."""
    widen: Annotated[int, Field(ge=1, le=20)] = 10
    """The stages have 16, 32 and 64 times this many channels."""
    first_stride: Literal[1, 2] = 2
    """The stride of the first stage. The original, for 32 px images, has 1."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        inputs, stages = STEM_WIDTH, {}
        for index, stride in enumerate([self.first_stride, 2, 2]):
            width = STEM_WIDTH * self.widen * 2**index
            later = [Block(width, width, 1) for _ in range((self.depth - 4) // 6 - 1)]
            stages[f"block{index + 1}"] = nn.Sequential(Block(inputs, width, stride), *later)
            inputs = width
        stem = conv(preprocessing.channels, STEM_WIDTH)
        return Stages(conv1=stem, **stages, bn1=nn.BatchNorm2d(inputs), relu=nn.ReLU(inplace=True))

    def adapt_weights(self, tensors: dict[str, Tensor], module: nn.Module) -> dict[str, Tensor]:
        """The most copied implementation has `block1.layer.0.convShortcut` for `block1.0.shortcut`."""
        return {
            re.sub(r"\b(block\d)\.layer\.", r"\1.", name).replace("convShortcut", "shortcut"): tensor
            for name, tensor in tensors.items()
        }


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.bn1, self.conv1 = nn.BatchNorm2d(inputs), conv(inputs, outputs, stride=stride)
        self.bn2, self.conv2 = nn.BatchNorm2d(outputs), conv(outputs, outputs)
        self.shortcut = None if inputs == outputs and stride == 1 else conv(inputs, outputs, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        active = relu(self.bn1(maps), inplace=True)
        residual = self.conv2(relu(self.bn2(self.conv1(active)), inplace=True))
        return residual.add_(self.shortcut(active) if self.shortcut else maps)
