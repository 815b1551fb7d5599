"""Comparing two entries on every board that has both."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from fsbench.boards.ranking import read_board
from fsbench.boards.submitted import Field
from fsbench.boards.verdicts import Verdict, verdict
from fsbench.errors import FsbenchError, check_known
from fsbench.files import Location
from fsbench.records.listing import metric_name
from fsbench.running.lookup import Results
from fsbench.running.rebuild import protocols_of

if TYPE_CHECKING:
    import pandas as pd


def compare(
    a: str,
    b: str,
    source: Location = "benchmarks.yaml",
    *,
    only: str | None = None,
    setting: str | None = None,
    metric: str | None = None,
    out: Location | None = None,
) -> pd.DataFrame:
    """The paired difference of the entries labelled `a` and `b`, in points, with a row for each benchmark and setting.

    `source` is a suite file or an output folder. The metric is each benchmark's first, unless one is named.
    """
    import pandas as pd

    results = Results.at(Path(source), Path(out) if out else None)
    return pd.DataFrame(map(vars, verdicts(a, b, results, only, setting, metric)))


def verdicts(
    a: str, b: str, results: Results, only: str | None, setting: str | None, metric: str | None
) -> list[Verdict]:
    if a == b:
        raise FsbenchError(f"both labels are '{a}'. Name two different entries.")
    shelves = [shelf for shelf in results.shelves if only in (None, shelf.benchmark)]
    check_known(only, "benchmark with records is named", {shelf.benchmark for shelf in results.shelves})
    listings = {shelf: Field.of(shelf).listing for shelf in shelves}
    labels = {shelf: {entry.label for entry in listing.entries} for shelf, listing in listings.items()}
    for label in a, b:
        check_known(label, "entry is labelled", set().union(*labels.values()))
    listings = {shelf: listing for shelf, listing in listings.items() if {a, b} <= labels[shelf]}
    if not listings:
        raise FsbenchError(f"no benchmark has both '{a}' and '{b}'. Put them in one, so that they share episodes.")
    check_known(setting, "setting is called", {title for each in listings.values() for title in each.settings})
    listings = {shelf: each for shelf, each in listings.items() if setting in (None, *each.settings)}
    check_known(metric, "metric is called", {metric_name(key) for each in listings.values() for key in each.metrics})

    with protocols_of(results.suite):
        boards = [read_board(shelf) for shelf in listings]
    return [
        verdict(board.listing.benchmark, table, a, b)
        for board in boards
        for table in board.tables_in(metric or board.metrics[0])
        if setting in (None, table.setting)
    ]
