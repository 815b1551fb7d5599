import weakref

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fsbench import FsbenchError
from fsbench.hardware import batches_that_fit


@given(count=st.integers(0, 200), size=st.integers(1, 300), room=st.integers(1, 50))
def test_every_row_comes_once_and_in_order(count, size, room):
    failures = []

    def compute(rows):
        if rows.stop - rows.start > room:
            failures.append(rows)
            raise torch.OutOfMemoryError
        return range(count)[rows]

    assert [row for batch in batches_that_fit(compute, count, size) for row in batch] == list(range(count))
    assert len(failures) < size.bit_length() + 1


@pytest.mark.parametrize("message", ["MPS backend out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"])
def test_a_failed_try_is_freed_before_the_next(message):
    earlier = []

    def compute(rows):
        assert all(reference() is None for reference in earlier)
        activations = torch.empty(1)
        earlier.append(weakref.ref(activations))
        if rows.stop - rows.start > 1:
            raise RuntimeError(message)

    assert len(list(batches_that_fit(compute, 4, 4))) == 4


@pytest.mark.parametrize(
    ("error", "expected", "message"),
    [(torch.OutOfMemoryError(), FsbenchError, "batch of one"), (RuntimeError("wrong shape"), RuntimeError, "shape")],
)
def test_what_a_smaller_batch_cannot_cure_is_raised(error, expected, message):
    def compute(rows):
        raise error

    with pytest.raises(expected, match=message):
        list(batches_that_fit(compute, 8, 8))
