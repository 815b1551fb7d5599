"""The part of a page that says what each entry is, and how to run it again."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fsbench.boards.credits import credits_of
from fsbench.boards.markdown import anchor, shell_block
from fsbench.boards.model import Board, Row, percent
from fsbench.boards.text import assignments, figure, markdown, plugin_text
from fsbench.boards.tuning import trials_table
from fsbench.records.listing import ListedEntry, Listing
from fsbench.records.record import DesignStep, Record, TrainingRun
from fsbench.records.submission import Entrant


def _command(listing: Listing, entry: ListedEntry, entrant: Entrant | None) -> str:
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
        facts = [*(credits_of(entrant) if entrant else ()), *_recipe(own), *_runs(board, own)]
        yield "\n".join(f"- {fact}" for fact in facts) or "Not run."
        yield trials_table(listing.settings, own)
        if listing.suite:
            yield shell_block(_command(listing, entry, entrant))


def machines_of(records: Iterable[Record]) -> str:
    """The devices that scored them, each with its torch."""
    known = (record for record in records if record.device)
    return "; ".join(dict.fromkeys(f"{record.device}, torch {record.provenance.get('torch')}" for record in known))


def _recipe(rows: Sequence[Row]) -> Iterator[str]:
    """A fact that tuning made differ between settings says where it holds."""
    settings: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for fact in _facts(row.records[0]):
            settings[fact][row.setting] = None
    for fact, where in settings.items():
        yield fact if where.keys() == {row.setting for row in rows} else f"{fact}, at {markdown(' and '.join(where))}"


def _runs(board: Board, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        if len(row.records) > 1 and row.metric == board.metrics[0]:
            means = (figure(percent(row.contest.estimates.means[n])) for n in row.contest.entries[row.position].rows)
            yield f"**By seed, at {markdown(row.setting)}:** {', '.join(means)}"
    if machines := machines_of(record for row in rows for record in row.records):
        yield f"**Run on:** {markdown(machines)}"


def _facts(record: Record) -> Iterator[str]:
    yield f"**Method:** {markdown(plugin_text(record.method))}"
    if record.backbone:
        pretrained = f", pretrained on {' and '.join(record.pretrained_on)}" * bool(record.pretrained_on)
        backbone = f"{plugin_text(record.backbone)}{pretrained}, features in {record.precision}"
        yield f"**Backbone:** {markdown(backbone)}"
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
