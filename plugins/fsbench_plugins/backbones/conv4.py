from typing import Annotated, Any, cast

import torch
from pydantic import Field
from torch import Tensor, nn

from fsbench import Preprocessing
from fsbench_plugins.backbones.adjustable import AdjustableBackbone
from fsbench_plugins.backbones.conv4_weights import as_conv4
from fsbench_plugins.backbones.pooled_norm import convolve_norm_pool


class Conv4(AdjustableBackbone):
    """Four blocks of 3×3 convolution, batch norm, ReLU and 2×2 max-pooling: the classic few-shot backbone."""

    citation = "Vinyals, Blundell, Lillicrap, Kavukcuoglu and Wierstra. Matching Networks for One Shot Learning. 2016."

    width: Annotated[int, Field(ge=1, le=4096)] = 64
    """Channels in each block."""
    pooled: bool = False
    """Average the last maps, for `width` features at any size. Otherwise they are flattened: 1,600 at 84 px."""
    map_pools: Annotated[int, Field(ge=0, le=4)] = 2
    """How many blocks pool, for methods that take feature maps. The papers of DN4 and Relation Network keep two."""

    def build(self, preprocessing: Preprocessing) -> nn.Module:
        widths = [preprocessing.channels, self.width, self.width, self.width]
        blocks = Blocks(*(block(inputs, self.width) for inputs in widths))
        blocks.map_pools = self.map_pools
        return blocks.append(nn.AdaptiveAvgPool2d(1)) if self.pooled else blocks

    def adapt_weights(self, tensors: dict[str, Tensor], module: nn.Module) -> dict[str, Tensor]:
        return as_conv4(tensors)


class Blocks(nn.Sequential):
    map_pools: int

    def feature_maps(self, images: Tensor) -> Tensor:
        for depth, layers in enumerate(self):
            for layer in layers.children():
                if depth < self.map_pools or not isinstance(layer, nn.MaxPool2d):
                    images = layer(images)
        return images


class Block(nn.Sequential):
    def forward(self, images: Tensor) -> Tensor:
        # In bf16 the convolutions are so quick that the norm would take a quarter of a CPU's time.
        if images.is_cpu and torch.is_autocast_enabled("cpu") and self._is_plain_training():
            conv, norm, _, relu = cast(Any, self)
            return relu(convolve_norm_pool(images, conv, norm))
        return super().forward(images)

    def _is_plain_training(self) -> bool:
        """Whether no method has swapped, hooked or frozen a layer."""
        if list(map(type, self)) != [nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d, nn.ReLU]:
            return False
        conv, norm, pool, _ = cast(Any, self)
        is_hooked = any(layer._forward_hooks or layer._forward_pre_hooks for layer in (conv, norm, pool))
        has_usual_norm = norm.training and norm.affine and norm.track_running_stats and norm.momentum is not None
        return has_usual_norm and pool.kernel_size == pool.stride == 2 and not is_hooked


def block(inputs: int, outputs: int) -> Block:
    # Pooling commutes with ReLU and leaves it a quarter of the work. Batch norm would cancel a bias.
    return Block(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.MaxPool2d(2),
        nn.ReLU(inplace=True),
    )
