from typing import Literal

from torch import Tensor, nn
from torch.nn.functional import relu

from fsbench import Preprocessing
from fsbench_plugins.backbones.adjustable import AdjustableBackbone
from fsbench_plugins.backbones.layers import Stages, conv, projection

BLOCKS = {10: (1, 1, 1, 1), 18: (2, 2, 2, 2), 34: (3, 4, 6, 3)}
WIDTHS = (64, 128, 256, 512)
LARGEST_SMALL_IMAGE = 128


class ResNet(AdjustableBackbone):
    """ResNet-10, 18 or 34, with 512 features. Its weights are named as torchvision's are."""

    citation = "He, Zhang, Ren and Sun. Deep Residual Learning for Image Recognition. 2016."

    depth: Literal[10, 18, 34] = 18
    """The number of layers."""
    stem: Literal["small", "large"] | None = None
    """A 3×3 convolution, or a 7×7 one and pooling that quarter the side. Defaults to small up to 128 px."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        is_large = self.stem == "large" if self.stem else preprocessing.size > LARGEST_SMALL_IMAGE
        inputs, stages = WIDTHS[0], {}
        for number, (width, count) in enumerate(zip(WIDTHS, BLOCKS[self.depth], strict=True), start=1):
            stages[f"layer{number}"] = nn.Sequential(
                Block(inputs, width), *(Block(width, width) for _ in range(count - 1))
            )
            inputs = width
        return Stages(
            conv1=conv(preprocessing.channels, WIDTHS[0], *((7, 2) if is_large else (3, 1))),
            bn1=nn.BatchNorm2d(WIDTHS[0]),
            relu=nn.ReLU(inplace=True),
            maxpool=nn.MaxPool2d(3, 2, padding=1) if is_large else nn.Identity(),
            **stages,
        )


class Block(nn.Module):
    """Two convolutions and a shortcut. A block that widens the maps also halves their side."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.conv1, self.bn1 = conv(inputs, outputs, stride=stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs), nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity() if inputs == outputs else projection(inputs, outputs, stride)

    def forward(self, maps: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(relu(self.bn1(self.conv1(maps)), inplace=True)))
        return relu(residual.add_(self.downsample(maps)), inplace=True)
