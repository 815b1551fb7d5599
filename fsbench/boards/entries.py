"""The part of a page that says what each entry is, what its tuning tried, and how to run it again."""

import hashlib
import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fsbench.boards.credits import credits_of
from fsbench.boards.markdown import LEFT, RIGHT, bold_if, folded, grid, shell_block
from fsbench.boards.model import Board, Row, percent
from fsbench.boards.text import assignments, figure, markdown, plugin_text
from fsbench.records.listing import ListedEntry, Listing
from fsbench.records.record import DesignStep, Record, TrainingRun, Trial
from fsbench.records.submission import Entrant


def anchor(entry: ListedEntry) -> str:
    return f"entry-{hashlib.sha256(ascii(entry.label).encode()).hexdigest()[:8]}"


def command(listing: Listing, entry: ListedEntry, entrant: Entrant | None = None) -> str:
    """What reproduces an entry's rows, from the folder of the suite file."""
    assert listing.suite is not None
    suite = "./" * listing.suite.startswith("-") + listing.suite
    if entrant:
        return shlex.join(["fsbench", "verify", f"{listing.benchmark}/{entrant.submission.name}", "--suite", suite])
    return shlex.join(["fsbench", "run", suite, "--only", listing.benchmark, "--entry", entry.label])


def entry_sections(board: Board) -> Iterator[str]:
    listing, rows = board.listing, defaultdict(list)
    for row in board.rows:
        rows[row.entry.label].append(row)
    yield "## Entries"
    if listing.suite:
        yield f"To reproduce an entry's rows, run its command in the folder that holds {markdown(listing.suite)}."
    else:
        yield "This board was made from Python, with no suite file, so it has no commands to show."
    for entry in listing.entries:
        own = rows[entry.label]
        yield f'#### <a id="{anchor(entry)}"></a>{markdown(entry.label)}'
        entrant = board.field.submitted.get(entry.label)
        facts = [*(credits_of(entrant) if entrant else ()), *(fact for row in own for fact in _facts(row.records[0]))]
        yield "\n".join(f"- {fact}" for fact in dict.fromkeys(facts)) or "Not run."
        yield _tuning(board, own)
        if listing.suite:
            yield shell_block(command(listing, entry, entrant))


def _facts(record: Record) -> Iterator[str]:
    yield f"**Method:** {markdown(plugin_text(record.method))}"
    if record.backbone:
        pretrained = f", pretrained on {' and '.join(record.pretrained_on)}" * bool(record.pretrained_on)
        yield f"**Backbone:** {markdown(plugin_text(record.backbone) + pretrained)}, features in {record.precision}"
    for run in record.training:
        yield from (f"**Design:** {markdown(_design_step(step))}" for step in run.design)
        yield f"**Training:** {markdown(_training(run))}"
    if record.method.citation:
        yield f"**Paper:** {markdown(record.method.citation)}"


def _training(run: TrainingRun) -> str:
    """The recipe's plain values. The record has the rest."""
    unused: tuple[str, ...] = ("batch_size", "balanced") if run.recipe.get("ways") else ("episodes",)
    unused += ("decay",) * (run.recipe.get("schedule") != "step")
    recipe = {key: value for key, value in run.recipe.items() if value and key not in (*unused, "validation")}
    validated = f", validated on {plugin_text(run.validated_on)}" if run.validated_on else ""
    return f"{run.method.name} on {plugin_text(run.dataset)}{validated}, with {assignments(recipe)}"


def _design_step(step: DesignStep) -> str:
    text = plugin_text(step.operator)
    if reference := step.reference:
        origins = [f"pretrained on {source}" for source in reference.pretrained_on]
        origins += [f"trained with {run.method.name} on {run.dataset.name}" for run in reference.training]
        text += f", by the features of {', '.join([plugin_text(reference.backbone), *origins])},"
    left_out = f", and leaves out {step.left_out:,}" * bool(step.left_out)
    return f"{text} gives {step.classes:,} classes with {step.images:,} images{left_out}"


def _tuning(board: Board, rows: Sequence[Row]) -> str:
    tried: dict[str, dict[str, Trial]] = defaultdict(dict)
    for row in rows:
        for trial in row.records[0].tuning:
            tried[json.dumps(trial.point)][row.setting] = trial
    if not tried:
        return ""
    settings = board.listing.settings
    lines = (
        [markdown(assignments(json.loads(point)) or "unset"), *(_trial(trials.get(setting)) for setting in settings)]
        for point, trials in tried.items()
    )
    columns = [("Tried", LEFT), *((markdown(setting), RIGHT) for setting in settings)]
    remark = "Scores on the validation classes. Only the winner, in bold, met the test classes."
    return folded(f"Tuning tried {len(tried)} point{'s' * (len(tried) > 1)}", [remark, grid(columns, lines)])


def _trial(trial: Trial | None) -> str:
    return bold_if(trial.chosen, figure(percent(trial.score))) if trial else "–"
