"""Writing a submission's folder."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fsbench.errors import FsbenchError
from fsbench.files import staged
from fsbench.records.manifest import NAME_RULE, Manifest, is_name
from fsbench.records.record import Record
from fsbench.records.shelf import Shelf
from fsbench.records.stored import cause_of
from fsbench.records.submission import MANIFEST, WEIGHTS, Submission
from fsbench.submissions.admission import admission_problems, entered, terms_of
from fsbench.submissions.trial import Trial, TrialError
from fsbench.suite.model import Suite

UNKNOWN_YET = "to be read from the records"


def place_for(suite: Suite, benchmark: str, name: str, replace: bool) -> Submission:
    official, terms = terms_of(suite, benchmark)
    if not is_name(name):
        raise FsbenchError(f"'{name}' can't name a submission. Give a --name of {NAME_RULE}.")
    if not Shelf(official.folder, benchmark).layout_path(terms.fingerprint).exists():
        raise FsbenchError(
            f"'{benchmark}' has no board on its pinned data yet. Make one with `fsbench run --only`, and commit it."
        )
    submission = Submission(official.folder, benchmark, name)
    if submission.folder.exists() and not replace:
        raise FsbenchError(f"{submission.folder} exists. Choose another --name or, if it is yours, add --replace.")
    return submission


def submit(trial: Trial, target: Submission, about: Mapping[str, Any], paths_from: Path) -> None:
    """Run the entry, and write `target` whole or not at all. `about` has the keys of a manifest."""
    entry, weights = _with_own_weights(about["entry"], paths_from)
    if "backbone" not in entry and (usual := terms_of(trial.suite, target.benchmark)[1].backbone):
        entry["backbone"] = usual
    manifest = _manifest({**about, "entry": entry, "training_data": about["training_data"] or UNKNOWN_YET})

    with tempfile.TemporaryDirectory(prefix="fsbench-") as scratch:
        draft = Submission(Path(scratch), target.benchmark, target.name)
        manifest.write(draft.folder / MANIFEST)
        if weights:
            shutil.copyfile(weights, draft.folder / WEIGHTS)
        try:
            records = _run(trial, draft)
        except FsbenchError as error:  # The draft is gone by the time that the message is read.
            raise FsbenchError(str(error).replace(f"{draft.folder / MANIFEST}:1: ", "")) from error
        if not about["training_data"]:
            _manifest(dict(manifest) | {"training_data": _training_data(records[0])}).write(draft.folder / MANIFEST)
        with staged(target.folder) as folder:
            shutil.copytree(draft.folder, folder)
            shutil.rmtree(target.folder, ignore_errors=True)


def _run(trial: Trial, draft: Submission) -> list[Record]:
    entered(trial.suite, draft)  # First, so that a typo doesn't wait for pip.
    records = trial.records(draft, afresh=False)
    for row_id, record in records.items():
        record.write(draft.record_path(row_id))
    if problems := list(admission_problems(trial.suite, Submission(draft.out, draft.benchmark, draft.name))):
        raise TrialError(problems)
    return list(records.values())


def _manifest(values: Mapping[str, Any]) -> Manifest:
    try:
        return Manifest(**values)
    except ValidationError as error:
        raise FsbenchError(f"the submission is not valid: {cause_of(error)}. Correct that option.") from None


def _with_own_weights(entry: Mapping[str, Any], folder: Path) -> tuple[dict[str, Any], Path | None]:
    """The entry with its checkpoint under the name that it has in a submission, and where that file lies now."""
    backbone = entry.get("backbone")
    if not isinstance(backbone, Mapping) or not backbone.get("weights"):
        return dict(entry), None
    weights = folder / Path(str(backbone["weights"])).expanduser()
    if weights.suffix != ".safetensors" or not weights.is_file():
        raise FsbenchError(f"{weights} is not a .safetensors file. Save the backbone's weights as one.")
    return {**entry, "backbone": {**backbone, "weights": WEIGHTS}}, weights


def _training_data(record: Record) -> str:
    sources = [f"pretraining on {source}" for source in record.pretrained_on]
    sources += [f"the training classes of {run.dataset.name}" for run in record.training]
    if record.backbone and record.backbone.parameters.get("weights") and not record.pretrained_on:
        sources.insert(0, f"the training classes of {record.dataset.name}")
    return ", ".join(dict.fromkeys(sources)) or "none"
