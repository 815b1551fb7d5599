"""The Python API: what the CLI does, with DataFrames for results."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.boards.publish import publish, result_rows
from fsbench.errors import FsbenchError
from fsbench.files import Location
from fsbench.records.shelf import Shelf
from fsbench.registry.hooks import listening
from fsbench.running.bars import ProgressBars
from fsbench.running.rebuild import check_not_taken, protocols_of, rebuild
from fsbench.running.writers import Writer
from fsbench.suite.model import Source, read_suite

if TYPE_CHECKING:
    import pandas as pd


class EntriesFailedError(FsbenchError):
    """Some entries failed. `results` holds the rows of the others."""

    results: pd.DataFrame


def run(
    suite: Source,
    *,
    only: str | Collection[str] = (),
    all: bool = False,
    out: Location | None = None,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    missing: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Run a suite as `fsbench run` does, and return the rows of `results.csv` for the benchmarks that ran.

    `suite` is a file, or the same structure as a dict. In a dict, a component can be given as an object in place of a
    name, and nothing is written unless `out` is given. Jobs run in this process, in `workers` others on this machine,
    or on the Dask cluster whose `scheduler` has that address.
    """
    from fsbench.executors.choosing import executor_for
    from fsbench.executors.dispatch import execute_on
    from fsbench.running.plan import planned

    keeps_files = out is not None or not isinstance(suite, Mapping)
    listeners = [Writer(with_boards=keeps_files), *[ProgressBars()] * progress]
    with tempfile.TemporaryDirectory() as scratch, listening(*listeners):
        read = read_suite(suite, Path(out) if out else None if keeps_files else Path(scratch))
        benchmarks = read.select([only] if isinstance(only, str) else only, all)
        check_not_taken(read, benchmarks)
        with (
            executor_for(str(device), workers, scheduler) as (executor, own_device),
            planned(read, benchmarks, device=own_device, missing=missing) as plans,
        ):
            failures = execute_on(executor, read, plans)
            failed = {(failure.benchmark.name, failure.entry.label) for failure in failures if failure.entry}
            results = _frame((benchmark.shelf for benchmark in benchmarks), without=failed)
    if failures:
        error = EntriesFailedError("\n".join(map(str, failures)))
        error.results = results
        raise error from failures[0].error
    return results


def evaluate(
    entries: Any,
    dataset: Any,
    *,
    protocol: Any = "episodes",
    backbone: Any = None,
    metrics: Any = None,
    out: Location | None = None,
    name: str | None = None,
    device: str = "auto",
    progress: bool = True,
    **parameters: Any,
) -> pd.DataFrame:
    """Test methods on one dataset: `evaluate(["protonet", MyMethod], (features, labels), ways=5, shots=[1, 5])`.

    `entries` is one or a list of: a method's name, class, instance or function, or an entry as a dict.
    `dataset` is as in a suite, or `(items, labels)`, or a dict of such pairs by split.
    `backbone` serves the entries that name none, and may be a torch module.
    With `out`, the board `name` is written there, in place of any earlier one of that name.
    Other keywords are the parameters of the `protocol`, which is as in a suite.
    """
    if out is not None and name is None:
        raise FsbenchError("`out` needs a `name` for the board, so that one call doesn't replace another's results.")
    benchmark = {
        "dataset": dataset,
        "protocol": {**(protocol if isinstance(protocol, Mapping) else {"name": protocol}), **parameters},
        "metrics": metrics,
        "entries": entries,
        "backbone": backbone,
    }
    return run({"benchmarks": {name or "results": benchmark}}, out=out, device=device, progress=progress)


def leaderboard(source: Location, *, out: Location | None = None) -> pd.DataFrame:
    """Rebuild the boards of a suite file or an output folder from their records, and return their rows."""
    if Path(source).is_dir():
        publish(Path(source))
        return _frame(Shelf.all_in(Path(source)))
    suite = read_suite(source, Path(out) if out else None)
    with protocols_of(suite):
        return _frame(rebuild(suite))


def _frame(shelves: Iterable[Shelf], without: Collection[tuple[str, str]] = ()) -> pd.DataFrame:
    import pandas as pd

    rows = (row for shelf in shelves for row in result_rows(shelf))
    return pd.DataFrame([row for row in rows if (row["benchmark"], row["label"]) not in without])
