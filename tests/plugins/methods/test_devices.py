"""The methods on frozen features give the CPU's answers on a GPU, and don't wait for it once an episode."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from frozen_methods import NAMES, assert_same_scores, quick
from fsbench.embedding import transform_pool
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.scoring import predict
from samples import blobs

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
FEATURES = torch.from_numpy(blobs(per_class=80, dimensions=64, spread=2)[0])
READS = {"__bool__", "__float__", "__int__", "__index__", "item", "tolist", "numpy", "cpu", "nonzero", "unique"}


def draw(episodes, **options):
    return next(EpisodeProtocol(episodes=episodes, **options).draws([80] * 8))


@needs_cuda
@pytest.mark.parametrize(("shots", "dirichlet"), [(1, "even"), (5, 2)])
@pytest.mark.parametrize("name", NAMES)
def test_cuda_answers_as_the_cpu_does(name, shots, dirichlet):
    method, episodes = quick(name), draw(16, shots=shots, dirichlet=dirichlet)
    on_cpu, on_gpu = (
        predict(method, transform_pool(method, each), episodes, 0) for each in (FEATURES, FEATURES.cuda())
    )
    assert on_gpu.is_cuda
    assert np.mean((on_gpu.cpu().argmax(2) == on_cpu.argmax(2)).numpy()) >= 0.995
    assert_same_scores(on_gpu.cpu(), on_cpu, tolerance=0.02)


class Reads(TorchFunctionMode):
    """Counts the calls that bring a value to Python, each of which would wait for a GPU."""

    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.count += func.__name__ in READS
        return func(*args, **kwargs or {})


@pytest.mark.parametrize("name", NAMES)
def test_more_episodes_read_no_more_values(name):
    method, episodes, counts = quick(name), draw(2, ways=3, queries=4), []
    features = transform_pool(method, FEATURES)
    # Copies of the same episodes, so that solvers which look at their convergence take the same steps.
    copies = replace(episodes, **{field: rows.repeat(20, axis=0) for field, rows in vars(episodes).items()})
    for each in (episodes, copies):
        with Reads() as reads:
            predict(method, features, each, 0)
        counts.append(reads.count)
    assert counts[0] == counts[1] > 0
