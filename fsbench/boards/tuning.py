"""What a page says of tuning: the values that won, and all that were tried."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fsbench.boards.markdown import LEFT, RIGHT, bold_if, folded, grid, link_to_entry
from fsbench.boards.model import Board, Row, percent
from fsbench.boards.text import assignments, figure, markdown
from fsbench.records.record import Trial

METHOD = "The values that did best on the validation classes. Each entry links to all that it tried."


def tuning_section(board: Board) -> Iterator[str]:
    chosen: dict[str, dict[str, str]] = defaultdict(dict)
    for row in board.rows_by_entry:
        if row.tuned:
            chosen[link_to_entry(row.entry)][row.setting] = markdown(row.tuned)
    if chosen:
        settings = board.listing.settings
        lines = ([entry, *(values.get(setting, "–") for setting in settings)] for entry, values in chosen.items())
        yield from ("## Tuned parameters", METHOD, grid([(markdown(h), LEFT) for h in ("Entry", *settings)], lines))


def trials_table(settings: Sequence[str], rows: Sequence[Row]) -> str:
    """Of one entry's rows. It is empty if the entry isn't tuned."""
    tried: dict[str, dict[str, Trial]] = defaultdict(dict)
    for row in rows:
        for trial in row.records[0].tuning:
            tried[json.dumps(trial.point)][row.setting] = trial
    if not tried:
        return ""
    lines = (
        [markdown(assignments(json.loads(point)) or "unset"), *(_trial(trials.get(setting)) for setting in settings)]
        for point, trials in tried.items()
    )
    columns = [("Tried", LEFT), *((markdown(setting), RIGHT) for setting in settings)]
    remark = "Scores on the validation classes. Only the winner, in bold, met the test classes."
    return folded(f"Tuning tried {len(tried)} point{'s' * (len(tried) > 1)}", [remark, grid(columns, lines)])


def _trial(trial: Trial | None) -> str:
    return bold_if(trial.chosen, figure(percent(trial.score))) if trial else "–"
