"""The paired test of two rows, in figures and in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fsbench.boards.model import Row, Table, percent
from fsbench.boards.text import figure
from fsbench.statistics import compare


@dataclass(frozen=True)
class Verdict:
    """`a` minus `b`, as one planned comparison: the p-value has no correction for others. Figures are in percent."""

    benchmark: str
    setting: str
    metric: str
    a: str
    b: str
    mean_a: float | None = None
    mean_b: float | None = None
    difference: float | None = None
    ci_total: float | None = None
    p_value: float | None = None
    better: str | None = None
    verdict: str = ""


def verdict(benchmark: str, table: Table, a: str, b: str) -> Verdict:
    found = Verdict(benchmark, table.setting, table.metric, a, b)
    rows = {label: [row for row in table.rows if row.entry.label == label] for label in (a, b)}
    if absent := [label for label, own in rows.items() if not own]:
        return replace(found, verdict=f"No verdict: '{absent[0]}' has no record. Run it.")
    pairs = [(first, second) for first in rows[a] for second in rows[b] if first.group.test == second.group.test]
    if not pairs:
        tests = f"{rows[a][0].group.test}, against {rows[b][0].group.test}"
        return replace(found, verdict=f"No verdict: they took different tests ({tests}). Run both again.")

    first, second = max(pairs, key=lambda pair: len(pair[0].records) + len(pair[1].records))
    contest = (first if first.group.is_self_reported else second).contest  # Theirs holds the other rows too.
    gap = compare(contest.estimates, contest.entries, first.position, second.position)
    difference = percent(gap.mean)
    found = replace(found, mean_a=first.mean, mean_b=second.mean, difference=difference, p_value=gap.p_value)
    if gap.ci_total is None:
        return replace(found, verdict=f"No verdict. {contest.estimates.reason}")
    half_width = percent(gap.ci_total)
    better, worse = (a, b) if (difference > 0) != contest.estimates.lower_is_better else (b, a)
    if gap.significant:
        low, high = (figure(abs(difference) + side * half_width) for side in (-1, 1))
        words = f"'{better}' is better than '{worse}', by {low} to {high} points."
    else:
        bound = (math.floor(100 * (abs(difference) + half_width)) + 1) / 100  # Rounded up, so that "under" holds.
        words = f"They can't be told apart. Any gap is under {figure(bound)} points."
    words = "\n".join([words, *_caveats(first, second)])
    return replace(found, ci_total=half_width, better=better if gap.significant else None, verdict=words)


def _caveats(first: Row, second: Row) -> Iterator[str]:
    for row, other in (first, second), (second, first):
        label = row.entry.label
        if row.group.is_transductive > other.group.is_transductive:
            yield f"Only '{label}' is transductive."
        if row.group.has_outside_data > other.group.has_outside_data:
            yield f"Only '{label}' has outside pretraining."
        if row.group.is_self_reported:
            yield f"'{label}' is self-reported."
        if row.group.is_analysis:
            yield f"'{label}' is an analysis: its training set was chosen with the test classes."
        if row.leak:
            yield f"'{label}' was {row.leak}."
        if row.seeds_short:
            yield f"'{label}' has {row.seeds_short}."
    knows_seed_spread = any(len(entry.rows) > 1 for entry in first.contest.entries)
    if (first.has_one_seed or second.has_one_seed) and not knows_seed_spread:
        yield "With one training seed, this holds for these very weights."
