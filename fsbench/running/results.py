"""Running a task's jobs, and writing down what came of them."""

from collections.abc import Iterator
from statistics import fmean

from fsbench.cache.keys import combine
from fsbench.errors import FsbenchError
from fsbench.jobs.causes import is_a_verdict
from fsbench.jobs.evaluate import Evaluate
from fsbench.jobs.train import history_of
from fsbench.planning.planner import Contender, Task
from fsbench.records.record import FAILED_POINT, Record, Trial
from fsbench.records.scores import PackedScores
from fsbench.running.leaks import seen_test_classes
from fsbench.running.summaries import summaries
from fsbench.suite.plain import plain, spelled_out


def records_of(task: Task, benchmark: str) -> Iterator[Record]:
    """The task's records, each as soon as it is computed."""
    winner, trials, notes = tune(task)
    for seed, job in winner.test.items():
        yield _record(task, benchmark, seed, job, winner.candidate.precision, trials, notes)


def tune(task: Task) -> tuple[Contender, list[Trial], list[str]]:
    """The contender that does best on the validation classes over all seeds, the earliest among equals.

    With it come the scores of all, and a remark on each that failed, as a rate that is too high will.
    """
    if not task.cell.entry.is_tuned:
        return task.contenders[0], [], []
    folder, means, errors = task.cell.entry.place.folder, {}, {}
    for contender in task.contenders:
        try:
            means[contender] = fmean(_first_metric(job) for job in contender.val.values())
        except FsbenchError as error:
            if not is_a_verdict(error):
                raise
            errors[spelled_out(FAILED_POINT, contender.candidate.tuned, folder)] = error
    if not means:
        raise next(iter(errors.values()))
    winner = max(means, key=means.__getitem__)
    trials = [
        Trial(point=plain(contender.candidate.tuned, folder), score=round(mean, 6), chosen=contender is winner)
        for contender, mean in means.items()
    ]
    return winner, trials, list(errors)


def _first_metric(job: Evaluate) -> float:
    return float(next(iter(job.scores().values())).mean())


def _record(
    task: Task, benchmark: str, seed: int, job: Evaluate, precision: str, trials: list[Trial], remarks: list[str]
) -> Record:
    facts, subject = job.facts(), job.subject
    network, pool = subject.network, subject.features.pool
    trainings = history_of(network)
    pretrained_on, notes = facts.get("pretrained_on", []), [*facts["notes"], *remarks]
    is_random = facts.get("is_random") and not trainings
    if is_random:
        notes.append("untrained backbone, with random weights")
    if trainings and trainings[-1].method.component.is_unsupervised:
        notes.append("trained without labels, to the last checkpoint")
    elif trainings and trainings[-1].data.val is None:
        notes.append("last checkpoint: there are no validation classes")
    code = [subject.method.digest, *(training.method.digest for training in trainings)]
    code += [step.operator.digest for training in trainings for step, _ in training.data.design_steps()]
    code += [network.built.backbone.digest] if network else []
    return Record(
        id=task.cell.ids[seed],
        benchmark=benchmark,
        label=task.cell.entry.label,
        setting=task.cell.setting.title(),
        seed=seed,
        dataset=task.data.used,
        fingerprint=pool.layout.fingerprint,
        protocol=job.setting.used,
        protocol_version=task.cell.setting.version,
        method=subject.method.used,
        transductive=subject.method.component.transductive,
        backbone=network.built.backbone.used if network else None,
        precision=precision,
        network=network.identity if network and (trainings or is_random) else None,
        training=summaries(network),
        pretrained_on=pretrained_on,
        seen_test_classes=seen_test_classes(pool, task.data.dataset.origin, pretrained_on, trainings),
        norms=facts["norms"],
        tuning=trials,
        notes=notes,
        seconds=facts["seconds"],
        provenance=facts["provenance"] | {"cache_key": job.key, "code": combine(code)},
        scores={name: PackedScores.of(scores) for name, scores in job.scores().items()},
    )
