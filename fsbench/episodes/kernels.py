"""Choosing the quickest float32 matrix products that the processor has."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch


@contextmanager
def fastest_products(worthwhile: bool = True) -> Iterator[None]:
    """Multiply CPU matrices with oneDNN where that is faster and just as exact.

    On recent AMD processors MKL, torch's default, leaves AVX-512 unused, and oneDNN is two to three times as fast.
    It builds a kernel for each new shape, which takes about a millisecond.
    """
    if worthwhile and _onednn_is_exact():
        with _onednn():
            yield
    else:
        yield


@contextmanager
def _onednn() -> Iterator[None]:
    # torch hands float32 products to oneDNN only when it may round them to bfloat16.
    settings = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before, settings.fp32_precision = settings.fp32_precision, "bf16"
    try:
        yield
    finally:
        settings.fp32_precision = before


@cache
def _onednn_is_exact() -> bool:
    """oneDNN does that rounding only on AMX tiles. A product that bfloat16 can't hold makes sure."""
    if not hasattr(torch.backends.mkldnn, "matmul"):  # torch before 2.9
        return False
    if not torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported():
        return False
    fine = torch.full((2, 64, 64), 1 + 2**-20, dtype=torch.float32, device="cpu")
    with _onednn():
        return torch.equal(fine @ torch.eye(64).to(fine).repeat(2, 1, 1), fine)
