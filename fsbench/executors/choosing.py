"""Where a run's jobs are to be done."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import torch

from fsbench.errors import FsbenchError
from fsbench.executors.local import LocalWorkers
from fsbench.executors.orders import Executor
from fsbench.hardware import choose_device

MAX_WORKERS = 256


@contextmanager
def executor_for(device: str, workers: int | None, scheduler: str | None) -> Iterator[tuple[Executor | None, str]]:
    """A cluster, local workers or, by default, None for this process. With it comes the device to plan on.

    `device` may list several, with commas. A cluster's needn't exist on this machine.
    """
    devices = [name.strip() for name in device.split(",")]
    if scheduler is not None:
        if workers is not None or len(devices) > 1:
            raise FsbenchError("a cluster brings its own workers. With a scheduler, give one device and no workers.")
        if not find_spec("distributed"):
            raise FsbenchError("a scheduler needs Dask. Install fsbench with its `dask` extra.")
        from fsbench.executors.cluster import connected

        with connected(scheduler, device) as cluster:
            yield cluster, "cpu" if device == "cpu" else "auto"
    elif workers in (None, 1) and len(devices) == 1:
        yield None, device
    else:
        devices = deal(devices, len(devices) if workers is None else workers)
        yield LocalWorkers(devices), devices[0]


def deal(names: list[str], workers: int) -> list[str]:
    """A device for each worker, in turn. A plain `cuda` stands for all the GPUs."""
    if not isinstance(workers, int) or not len(names) <= workers <= MAX_WORKERS:
        raise FsbenchError(
            f"{workers!r} workers won't do. Give one for each device at least, and {MAX_WORKERS} at most."
        )
    devices = []
    for device in map(choose_device, names):
        is_any_gpu = device.type == "cuda" and device.index is None
        devices += [f"cuda:{index}" for index in range(torch.cuda.device_count())] if is_any_gpu else [str(device)]
    return [devices[number % len(devices)] for number in range(workers)]
