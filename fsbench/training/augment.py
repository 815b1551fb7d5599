"""Random augmentation of a whole batch at once, with its own draw for each image."""

import math
from collections.abc import Collection

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from fsbench.hardware import sent

CROP_SHIFT = 1 / 8  # of the side: 4 pixels at 32
SMALLEST_AREA = 0.08
JITTER = 0.4
LUMA = (0.299, 0.587, 0.114)


def augment(images: Tensor, names: Collection[str]) -> Tensor:
    """Augment (images, channels, size, size) in [0, 1]. All the geometry is one resampling."""
    count, size = len(images), images.shape[-1]
    linear, shift = torch.eye(2).repeat(count, 1, 1), torch.zeros(count, 2)
    if "resized-crop" in names:
        area, aspect = _between(SMALLEST_AREA, 1, count), _between(math.log(3 / 4), math.log(4 / 3), count).exp()
        sides = torch.stack([area * aspect, area / aspect], dim=1).sqrt().clamp_max(1)
        linear, shift = torch.diag_embed(sides), _between(-1, 1, count, 2) * (1 - sides)
    if "affine" in names:  # Up to about 10 degrees of rotation or shear, and 15% of scale.
        linear = linear @ (torch.eye(2) + _between(-0.15, 0.15, count, 2, 2))
    if "crop" in names:  # By whole pixels, so that nothing is blurred.
        reach = int(size * CROP_SHIFT)
        shift = shift + torch.randint(-reach, reach + 1, (count, 2)) * 2 / size
    if "flip" in names:
        linear[:, :, 0] *= torch.randint(2, (count, 1)) * 2 - 1

    if set(names) - {"jitter"}:
        matrices = sent(torch.cat([linear, shift[..., None]], dim=2), images.device)
        images = grid_sample(images, _grid(matrices, *images.shape[2:]), padding_mode="reflection", align_corners=False)
    return _jitter(images) if "jitter" in names else images


def _grid(matrices: Tensor, height: int, width: int) -> Tensor:
    """What `affine_grid` gives, as a sum of a row and a column. Its thin matrix product is slower."""
    across, down = ((2 * torch.arange(side, device=matrices.device) + 1) / side - 1 for side in (width, height))
    x, y, shift = matrices[..., None, None].unbind(2)
    return (x * across + (y * down[:, None] + shift)).permute(0, 2, 3, 1)


def _jitter(images: Tensor) -> Tensor:
    brightness, contrast, saturation = sent(_between(1 - JITTER, 1 + JITTER, 3, len(images), 1, 1, 1), images.device)
    images = (images * brightness).clamp_(0, 1)
    images = torch.lerp(_grey(images).mean((2, 3), keepdim=True), images, contrast).clamp_(0, 1)
    return torch.lerp(_grey(images), images, saturation).clamp_(0, 1)


def _grey(images: Tensor) -> Tensor:
    if images.shape[1] == 1:
        return images
    return (images * sent(LUMA, images.device).view(3, 1, 1)).sum(1, keepdim=True)


def _between(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)
