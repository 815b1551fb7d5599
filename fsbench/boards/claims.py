"""The part of a page that tests a benchmark's claims."""

from collections.abc import Iterator

from fsbench.boards.markdown import paragraph, unbroken
from fsbench.boards.model import Board
from fsbench.boards.text import markdown, with_interval
from fsbench.boards.verdicts import Verdict, verdict
from fsbench.records.listing import Claim

METHOD = "Each is one planned comparison under the paired total interval, with no correction for the others."


def claims_section(board: Board) -> Iterator[str]:
    tables, lines = {(table.setting, table.metric): table for table in board.tables}, []
    for claim in board.listing.claims:
        found = verdict(board.listing.benchmark, tables[claim.setting, claim.metric], claim.better, claim.than)
        lines.append(f"- {paragraph(claim.says.rstrip('.'))}, at {markdown(claim.setting)}: {_answer(claim, found)}")
    if lines:
        yield from ("## Claims", METHOD, "\n".join(lines))


def _answer(claim: Claim, found: Verdict) -> str:
    if found.difference is None or found.ci_total is None:
        return markdown(found.verdict)
    outcome = {claim.better: "holds", claim.than: "the reverse holds", None: "not shown"}[found.better]
    gap = unbroken(with_interval(found.difference, found.ci_total))
    sentence = f"**{outcome}**. {markdown(claim.better)} − {markdown(claim.than)} = {gap} points"
    _, *caveats = found.verdict.splitlines()
    return " ".join([f"{sentence} of {markdown(claim.metric)}.", *map(markdown, caveats)])
