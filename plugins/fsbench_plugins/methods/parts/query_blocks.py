"""Bounded memory for methods that compare every position of every query with every class."""

from torch import Tensor

# A CPU wants a block that stays in its cache, and an accelerator wants few launches.
CPU_VALUES = 2**19
ACCELERATOR_VALUES = 2**26


def query_blocks(queries: Tensor, values_per_query: int) -> tuple[Tensor, ...]:
    """Split (episodes, queries, ...) along the queries, given how many values the work on one query takes."""
    budget = CPU_VALUES if queries.is_cpu else ACCELERATOR_VALUES
    return queries.split(max(1, budget // (len(queries) * values_per_query)), dim=1)
