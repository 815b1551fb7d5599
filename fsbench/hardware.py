"""Choosing a device, and getting the most from it repeatably."""

import ctypes
import platform
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from fsbench.errors import FsbenchError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h
# Only CUDA's own allocator raises torch.OutOfMemoryError. MPS, cuDNN and cuBLAS say it in a plain RuntimeError.
OUT_OF_MEMORY_SIGNS = ("out of memory", "_ALLOC_FAILED")

T = TypeVar("T")


def choose_device(name: str = "auto") -> torch.device:
    """The named device, checked; for "auto", the first of CUDA, MPS and the CPU that is there."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise FsbenchError(f"device '{name}' can't be used: {cause}. Choose auto, cpu, cuda, cuda:N or mps.") from None
    return device


def sent(values: Any, device: torch.device) -> Tensor:
    """`values` on the device. A plain copy to a GPU would first wait for all the work that is queued there."""
    return torch.as_tensor(values).to(device, non_blocking=device.type == "cuda")


def batches_that_fit(compute: Callable[[slice], T], count: int, size: int) -> Iterator[T]:
    """`compute` of consecutive slices of `range(count)`, `size` long at most.

    When the device runs out of memory, the slice is tried again at half the length, and later ones stay as short.
    """
    start = 0
    while start < count:
        stop = min(start + size, count)
        try:
            result = compute(slice(start, stop))
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if stop - start == 1:
                raise FsbenchError(
                    "the device ran out of memory with a batch of one. Free it, choose another, or use smaller inputs."
                ) from error
            # The next try comes after this block, whose traceback still holds the failed try's tensors.
            size = (stop - start) // 2
        else:
            start = stop
            yield result


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in OUT_OF_MEMORY_SIGNS)


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, precision: str) -> AbstractContextManager[object]:
    """Run a network in "bf16" or in "float32"."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16")


@contextmanager
def true_float32() -> Iterator[None]:
    """Keep cuDNN from rounding float32 convolutions to TF32, as it does by default."""
    with torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False):
        yield


def reseed(seed: int, device: torch.device) -> None:
    """Seed the global generators that a plugin might draw from. Far quicker than `torch.manual_seed`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the global generators, and afterwards leave them as the caller had them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    devices = [] if device.type == "cpu" else [device]
    try:
        with torch.random.fork_rng(devices, device_type=device.type):
            reseed(seed, device)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Keep freed blocks for the length of a job, and then give them back, since other workers may share the machine.

    glibc would unmap each large activation, and page faults then take half the time. CUDA keeps its blocks by itself.
    """
    libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    if libc:
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        if libc:
            libc.mallopt(M_MMAP_MAX, 65536)
            libc.mallopt(M_TRIM_THRESHOLD, 64 * 2**20)
            libc.malloc_trim(0)
        with suppress(RuntimeError):  # After a CUDA error this fails too, and would hide it.
            torch.cuda.empty_cache()
