"""A benchmark's records as the rows of `results.csv`."""

from typing import Any

import numpy as np

from fsbench.records.shelf import Shelf


def result_rows(shelf: Shelf) -> list[dict[str, Any]]:
    """A row for each entry, setting and metric that has records."""
    listing, rows = shelf.listing(), []
    for entry in listing.entries:
        for setting, ids in entry.rows.items():
            records = [record for record in map(shelf.record, ids) if record]
            for metric in listing.metrics if records else ():
                scores = 100 * np.mean([record.scores[metric].values() for record in records], axis=0)
                rows.append(
                    {
                        "benchmark": listing.benchmark,
                        "label": entry.label,
                        "method": records[0].method.name,
                        "setting": setting,
                        "ways": records[0].protocol.parameters.get("ways"),
                        "shots": records[0].protocol.parameters.get("shots"),
                        "metric": metric,
                        "mean": scores.mean(),
                        "ci_episodes": 1.96 * scores.std() / len(scores) ** 0.5,
                        "seconds": np.mean([record.seconds for record in records]),
                    }
                )
    return rows
