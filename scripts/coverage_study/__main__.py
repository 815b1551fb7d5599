"""How often the intervals cover and the ranks err, on test pools redrawn from a known population.

`python scripts/coverage_study` prints the tables of docs/statistics.md. It needs no download.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from designs import COVERAGE, LIMITS, TIES, Design
from measure import measure_coverage, measure_ties
from tally import coverage, joined, print_header, print_row, ranked_apart

import addition
import retrieval

SEED = 2409


def print_coverage(designs: Sequence[Design], redraws: int, seed: int) -> None:
    print_header("Design", "Episodes", "Usual", "Without the floor", "Total", "Width", "Power")
    totals = []
    for design in designs:
        for found in measure_coverage(design, redraws, seed):
            totals.append(found.total)
            print_row(
                design.name,
                f"{found.episodes:,}",
                joined(100 * found.usual, ".0f"),
                joined(100 * found.unfloored, ".0f"),
                joined(100 * found.total, ".1f"),
                joined(found.width, ".1f"),
                f"{found.power:.0%}",
            )
    print_row("**Mean**", "", "", "", joined(100 * np.mean(totals, axis=0), ".1f"), "", "")
    print_row("**Lowest**", "", "", "", joined(100 * np.min(totals, axis=0), ".1f"), "", "")


def print_ties(designs: Sequence[Design], redraws: int, seed: int) -> None:
    print_header("Ten equal entries", "Episodes", "Any ranked apart", "Power")
    for design in designs:
        for found in measure_ties(design, redraws, seed):
            print_row(design.name, f"{found.episodes:,}", f"{found.ranked_apart:.1%}", f"{found.power:.0%}")


def print_retrieval(designs: Sequence[retrieval.Design], redraws: int, seed: int) -> None:
    print_header("Design", *retrieval.METRICS, "Width")
    for design in designs:
        runs, entries = retrieval.redraw(design, redraws, seed).values(), design.entries()
        if design.ties:
            print_row(design.name, *(f"{ranked_apart(own, entries):.1%} ranked apart" for own in runs), "")
            continue
        shares, widths = zip(*(coverage(own, entries) for own in runs), strict=True)
        print_row(design.name, *(joined(100 * pair, ".1f") for pair in shares), joined(np.mean(widths, axis=0), ".1f"))


def main() -> None:
    tables = {
        "coverage": (print_coverage, COVERAGE),
        "limits": (print_coverage, LIMITS),
        "ties": (print_ties, TIES),
        "retrieval": (print_retrieval, retrieval.DESIGNS),
        "addition": (addition.print_addition, [*addition.DESIGNS, addition.TIE]),
    }
    parser = argparse.ArgumentParser(prog="python scripts/coverage_study", description=__doc__)
    parser.add_argument("--only", choices=tables, help="print just this table")
    parser.add_argument("--redraws", type=int, default=500, help="test pools for each design (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=SEED, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.redraws < 2 or arguments.seed < 0:
        parser.error("--redraws must be at least 2, and --seed at least 0")
    for name, (print_table, designs) in tables.items():
        if arguments.only in (None, name):
            print_table(designs, arguments.redraws, arguments.seed)


if __name__ == "__main__":
    main()
