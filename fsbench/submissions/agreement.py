"""Whether submitted records agree with those of running the entry again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fsbench.boards.model import percent
from fsbench.records.attestation import Agreement
from fsbench.records.record import FAILED_POINT, Record, Used

ON_GIVEN_WEIGHTS = 0.05  # points
ON_BF16_FEATURES = 0.25  # Each device rounds them in its own way.
STANDARD_ERRORS = 3
# Scores on the same episodes rise and fall together, even from another network. Those on other episodes don't.
LEAST_CORRELATION, LEAST_CORRELATION_RETRAINED = 0.9, 0.1

# A submitted record, and the one from running it again.
Pair = tuple[Record, Record]


@dataclass
class Comparison:
    agreements: list[Agreement] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        claimed: Mapping[str, Record],
        measured: Mapping[str, Record],
        after_retraining: float,
        refitted: Collection[str] = (),
    ) -> Self:
        """Both hold the same ids. `after_retraining` is the benchmark's tolerance, in points.

        It holds wherever another device magnifies rounding, and so for the `refitted` metrics, which train something
        of their own.
        """
        comparison, by_setting = cls(), defaultdict(list)
        for row_id, again in measured.items():
            by_setting[again.setting].append((claimed[row_id], again))
        for setting, pairs in by_setting.items():
            if differences := [difference for pair in pairs for difference in _differences(*pair)]:
                comparison.problems += dict.fromkeys(f"{setting}: {difference}" for difference in differences)
                continue
            for metric in pairs[0][1].scores:
                is_retrained = metric in refitted or any(_depends_on_device(*pair) for pair in pairs)
                comparison._compare(setting, metric, pairs, after_retraining if is_retrained else None)
        return comparison

    def _compare(self, setting: str, metric: str, pairs: Sequence[Pair], after_retraining: float | None) -> None:
        claimed, measured = (np.stack([pair[side].scores[metric].values() for pair in pairs]) for side in (0, 1))
        is_retrained, seeds = after_retraining is not None, measured.mean(axis=1)
        tolerance = _rounding(pairs[0][1])
        if after_retraining is not None:
            # The spread is that of the new run, since the submitter could widen their own.
            error = seeds.std(ddof=1) * np.sqrt(2 / len(seeds)) if len(seeds) > 1 else 0
            tolerance = max(after_retraining, percent(STANDARD_ERRORS * float(error)))
        means = {"claimed": percent(float(claimed.mean())), "measured": percent(float(measured.mean()))}
        self.agreements.append(Agreement(setting=setting, metric=metric, tolerance=tolerance, **means))

        gaps = claimed.mean(axis=1) - seeds
        gap = percent(float(abs(gaps.mean()) if is_retrained else abs(gaps).max()))
        if gap > tolerance:
            self.problems.append(
                f"{setting}: the records give {means['claimed']:.2f} in {metric}, and running it again gives "
                f"{means['measured']:.2f}. The gap is {gap:.2f} points, and {tolerance:.2f} are allowed."
            )
        least = LEAST_CORRELATION_RETRAINED if is_retrained else LEAST_CORRELATION
        if (correlation := min(map(_correlation, claimed, measured))) < least:
            self.problems.append(
                f"{setting}: the {metric} scores are not those of the official episodes. Episode by episode, their "
                f"correlation with the new ones is {correlation:.2f}, and at least {least} is needed."
            )


def _rounding(measured: Record) -> float:
    """How many points a mean may move between devices, with the same weights and parameters."""
    return ON_BF16_FEATURES if measured.precision == "bf16" else ON_GIVEN_WEIGHTS


def _depends_on_device(claimed: Record, measured: Record) -> bool:
    """Whether an honest run elsewhere may have had other weights, or another winner of tuning."""
    best = max((trial.score for trial in measured.tuning), default=0)
    runners_up = [t.point for t in measured.tuning if not t.chosen and percent(best - t.score) <= _rounding(measured)]
    return bool(measured.training) or any(point in runners_up for point in _winners(claimed))


def _winners(record: Record) -> list[dict[str, Any]]:
    return [trial.point for trial in record.tuning if trial.chosen]


def _correlation(claimed: Any, measured: Any) -> float:
    """1 if all episodes score nearly alike in both, since there is then nothing to tell episodes apart by."""
    if min(np.ptp(claimed), np.ptp(measured)) == 0:
        return float(percent(float(np.abs(claimed - measured).mean())) <= ON_GIVEN_WEIGHTS)
    return float(np.corrcoef(claimed, measured)[0, 1])


def _differences(claimed: Record, measured: Record) -> Iterator[str]:
    if measured.transductive and not claimed.transductive:
        yield "the record says that the method is inductive, and it is transductive."
        claimed = claimed.model_copy(update={"transductive": True})
    has_other_winner = _winners(claimed) != _winners(measured) and _depends_on_device(claimed, measured)
    tuned = {key for trial in measured.tuning for key in trial.point} if has_other_winner else set()
    said, found = _facts(claimed, tuned), _facts(measured, tuned)
    for what in (what for what in found if not _agrees(said[what], found[what])):
        yield f"the record has {said[what]} for {what}, and running it again gives {found[what]}."


def _agrees(said: Any, found: Any) -> bool:
    """Whether they are equal, but for parameters that fsbench has gained since the record was made."""
    if isinstance(said, dict) and isinstance(found, dict):
        return all(key in found and _agrees(value, found[key]) for key, value in said.items())
    if isinstance(said, list | tuple) and isinstance(found, list | tuple):
        return len(said) == len(found) and all(map(_agrees, said, found))
    return bool(said == found)


def _facts(record: Record, tuned: Collection[str]) -> dict[str, Any]:
    """All that decides a row's group, marks and description, and that no other machine would change.

    What the `tuned` keys may change is left out.
    """
    paths = {tuple(key.split(".")[:2]) for key in tuned}
    # A recipe fits itself to what is given, and a named backbone brings its own.
    if any(path[0] == "train" or path == ("backbone",) for path in paths):
        paths.add(("train",))

    def untuned(values: Mapping[str, Any], *parts: str) -> dict[str, Any]:
        return {key: value for key, value in values.items() if not any({(p,), (p, key)} & paths for p in parts)}

    def plugin(used: Used | None, *parts: str) -> Any:
        return used and (used.name, untuned(used.parameters, *parts))

    trainings = [
        (
            plugin(run.method, "method", "train"),
            (run.dataset.name, run.dataset.parameters, run.fingerprint, run.seed),
            {key: value for key, value in untuned(run.recipe, "train").items() if key != "precision"},
        )
        for run in record.training
    ]
    # A training may diverge on one device and not on another.
    notes = [note for note in record.notes if not (record.training and note.startswith(FAILED_POINT))]
    return {
        "the dataset": (record.dataset.name, record.dataset.parameters),
        "the protocol": (record.protocol.name, record.protocol.parameters),
        "the numbers of scores": sorted((metric, scores.count) for metric, scores in record.scores.items()),
        "the method": plugin(record.method, "method"),
        "the backbone": plugin(record.backbone, "backbone"),
        "the training": trainings,
        "the design": [
            (plugin(step.operator, "train"), step.reference and plugin(step.reference.backbone, "train"))
            for step in record.design_steps
        ],
        "whether it is an analysis": record.is_analysis,
        "`transductive`": record.transductive,
        "`pretrained_on`": record.pretrained_on,
        "`seen_test_classes`": record.seen_test_classes,
        "whether it has outside data": record.has_outside_data,
        "the notes": not tuned and notes,
        "the precision": "precision" in tuned or record.precision,
        "whether the seed matters": record.network is not None,
        "whether it is tuned": bool(record.tuning),
    }
