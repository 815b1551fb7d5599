"""A 3×3 convolution in a quarter of the multiplications: Winograd's F(4×4, 3×3), as in Lavin and Gray, CVPR 2016.

Each overlapping tile of 6×6 pixels becomes 36 sums of its pixels. Each of those meets a matrix of its own, so together
they are one grouped 1×1 convolution. Sums of the results are the tile's 4×4 outputs. Only the rounding differs.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

Layer = Callable[[Tensor], Tensor]

# The transforms along one axis, which evaluate polynomials at 0, ±1, ±2 and infinity.
OF_INPUTS = np.array([
    [4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1],
])  # fmt: skip
OF_WEIGHTS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
OF_RESULTS = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])
STEP, SIDE = OF_RESULTS.shape
SUMS = SIDE**2
IN_EVERY_OUTPUT = SIDE + 1  # This sum has a weight of 1 in all of a tile's outputs, so it carries the bias.

FEWEST_CHANNELS, FEWEST_ON_LARGE_MAPS = 128, 64
LARGE_MAP = 48 * 48
LARGEST_MAP = 256 * 256  # The sums' indices take 400 bytes a pixel.
LEAST_SAVING = 2.5
TILES_AT_ONCE = 256  # Their sums stay in cache.


def is_worthwhile(sample: Tensor, weight: Tensor) -> bool:
    """With few channels the sums cost as much as they save, and tiles overhang a small map."""
    pixels = sample.shape[2:].numel()
    is_wide = min(weight.shape[:2]) >= (FEWEST_ON_LARGE_MAPS if pixels >= LARGE_MAP else FEWEST_CHANNELS)
    saves = 9 * pixels >= LEAST_SAVING * SUMS * _tiles(sample)
    return weight.shape[2:] == (3, 3) and is_wide and saves and pixels <= LARGEST_MAP


def convolution(sample: Tensor, weight: Tensor, bias: Tensor | None, grouped: Callable[..., Layer]) -> Layer:
    """With a stride and a padding of 1. `grouped(sample, weight, bias, groups)` prepares a 1×1 convolution."""
    outputs, inputs = weight.shape[:2]
    weights = weight.new_tensor(np.kron(OF_WEIGHTS, OF_WEIGHTS)) @ weight.reshape(-1, 9).T
    biases = weight.new_zeros(SUMS, outputs)
    biases[IN_EVERY_OUTPUT] = 0 if bias is None else bias
    multiply = grouped(_sums(_parts(sample)[0]), weights.view(-1, inputs, 1, 1), biases.flatten(), SUMS)

    def convolve(x: Tensor) -> Tensor:
        count, _, height, width = x.shape
        _, to_pixels = _transforms(count, height, width)
        return to_pixels(weight=_rows(multiply(_sums(x)), outputs)).view(count, height, width, outputs)

    return lambda x: torch.cat([convolve(part) for part in _parts(x)]).permute(0, 3, 1, 2)


def _tiles(x: Tensor) -> int:
    return math.prod(math.ceil(length / STEP) for length in x.shape[2:])


def _parts(x: Tensor) -> tuple[Tensor, ...]:
    return x.split(max(1, TILES_AT_ONCE // _tiles(x)))


def _rows(x: Tensor, length: int) -> Tensor:
    return x.permute(0, 2, 3, 1).reshape(-1, length)


def _sums(x: Tensor) -> Tensor:
    """One image that is a line of all the tiles, with each tile's sums as its channels."""
    count, channels, height, width = x.shape
    to_sums, _ = _transforms(count, height, width)
    return to_sums(weight=_rows(x, channels)).view(1, 1, -1, SUMS * channels).permute(0, 3, 1, 2)


@lru_cache(maxsize=32)
def _transforms(count: int, height: int, width: int) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    """From the rows of all pixels to the rows of all sums, tile after tile, and back."""
    from scipy import sparse  # Here, so that a cached run doesn't pay for it.

    to_sums, to_pixels = (
        sparse.kron(sparse.eye(count), sparse.kron(down, across, "csr"), "csr")
        for down, across in zip(_along(height), _along(width), strict=True)
    )
    by_tile = np.arange(to_sums.shape[0]).reshape(-1, SIDE, math.ceil(width / STEP), SIDE).swapaxes(1, 2).ravel()
    return _product(to_sums[by_tile]), _product(to_pixels[:, by_tile])


def _along(length: int) -> tuple[Any, Any]:
    """Both transforms for all the tiles of one axis. Padding is zero, so its columns are left out."""
    tiles = math.ceil(length / STEP)
    to_sums = np.vstack([OF_INPUTS @ np.eye(SIDE, length, STEP * tile - 1) for tile in range(tiles)])
    return to_sums, np.kron(np.eye(tiles), OF_RESULTS)[:length]


def _product(matrix: Any) -> Callable[..., Tensor]:
    """A sparse matrix times `weight`. Bags are torch's quickest way to weighted sums of rows."""
    columns, starts = torch.tensor(matrix.indices), torch.tensor(matrix.indptr[:-1])
    factors = torch.tensor(matrix.data, dtype=torch.float32)
    return partial(embedding_bag, columns, offsets=starts, mode="sum", per_sample_weights=factors)
