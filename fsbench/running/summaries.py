"""What a record says of the trainings behind a network, and of their designs."""

from typing import Any

from fsbench.jobs.design import Step
from fsbench.jobs.network import Network
from fsbench.jobs.train import Train, history_of
from fsbench.records.record import DesignStep, Reference, TrainingRun


def summaries(network: Network | None) -> list[TrainingRun]:
    """Earliest first."""
    return [_training(training) for training in history_of(network)]


def _training(job: Train) -> TrainingRun:
    facts, data = job.facts(), job.data
    return TrainingRun(
        method=job.method.used,
        dataset=data.dataset,
        fingerprint=data.base.pool.layout.fingerprint,
        design=[_step(step, **outcome) for step, outcome in data.design_steps()],
        validated_on=data.validation.dataset if data.validation and data.validation.dataset != data.dataset else None,
        recipe=job.recipe.model_dump(),
        seed=job.seed,
        **{name: facts[name] for name in ("best_step", "losses", "accuracies", "norms", "seconds")},
    )


def _step(step: Step, pretrained_on: list[str], **outcome: Any) -> DesignStep:
    reference = None
    if step.features:
        network = step.features.network
        backbone = network.built.backbone.used
        reference = Reference(backbone=backbone, pretrained_on=pretrained_on, training=summaries(network))
    return DesignStep(operator=step.operator.used, reference=reference, uses_test_classes=bool(step.test), **outcome)
