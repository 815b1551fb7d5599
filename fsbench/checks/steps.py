"""The checks of a method's optional steps."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from fsbench.checks.agreement import require_each_alone, same_features
from fsbench.checks.report import BrokenContractError, NotApplicableError
from fsbench.checks.rig import Rig
from fsbench.checks.samples import cases
from fsbench.contracts.method import Method
from fsbench.embedding import transform_pool


@torch.no_grad()
def encode(rig: Rig) -> None:
    if not rig.has("encode"):
        raise NotApplicableError("it has no `encode` of its own")
    _require_image_by_image(rig.attached()[0].encode, rig.images, "`encode`")


@torch.no_grad()
def transform(rig: Rig) -> None:
    if not rig.has("transform"):
        raise NotApplicableError("it has no `transform` of its own")
    _require_image_by_image(rig.fresh().transform, rig.features, "`transform`")


@torch.no_grad()
def retrieval(rig: Rig) -> None:
    method = rig.fresh()
    if not (rig.has("retrieval_vectors") or method.refines_with):
        raise NotApplicableError("it has no steps of its own for retrieval")
    features = transform_pool(method, rig.features.clone())
    _require_image_by_image(method.retrieval_vectors, features, "`retrieval_vectors`")
    if method.refines_with:
        groups = torch.stack([features.roll(shift, 0) for shift in range(1 + method.refines_with)], dim=1)
        _require_image_by_image(lambda own: method.refine_queries(own[:, 0], own[:, 1:]), groups, "`refine_queries`")


@torch.no_grad()
def require_inputs_unchanged(rig: Rig) -> None:
    labels = None if rig.method.is_unsupervised else rig.labels.clone()
    calls: dict[str, tuple[Callable[[Tensor], object], Tensor]] = {
        "encode": (rig.attached()[0].encode, rig.images),
        "transform": (rig.fresh().transform, rig.features),
        "observe_base": (lambda features: rig.attached()[0].observe_base(features, labels), rig.base_features),
    }
    for name, (step, intact) in calls.items():
        step(given := intact.clone())
        if not torch.equal(given, intact):
            raise BrokenContractError(f"`{name}` changes its input. Work on a copy, not in place.")


@torch.enable_grad()
def loss(rig: Rig) -> None:
    if not (rig.has("episode_loss") or rig.has("batch_loss")):
        if rig.method.needs_training:
            raise BrokenContractError("it needs training, and has no loss. Add `episode_loss` or `batch_loss`.")
        raise NotApplicableError("it has no loss")
    if not rig.has("episode_loss"):
        method, modules = rig.attached()
        rows, targets = _batch(rig, method)
        modules.train()
        require_gradients(method.batch_loss(_features(method, rig.images[rows]), targets), modules, "`batch_loss`")
        return
    # Training draws even episodes only.
    even = cases(rig.images)[0]
    for case in (even, even.only([0])):
        method, modules = rig.attached()
        modules.train()
        episodes = replace(case, pool=_features(method, rig.images.clone())).episodes()
        require_gradients(method.episode_loss(episodes, case.query_labels), modules, "`episode_loss`")


def require_gradients(value: Tensor, modules: nn.Module, source: str) -> None:
    if not isinstance(value, Tensor) or value.numel() != 1:
        raise BrokenContractError(f"{source} must return one number, as a tensor. Take the mean.")
    if not value.isfinite():
        raise BrokenContractError(f"{source} is NaN or infinite.")
    if value.requires_grad:
        value.backward()
    gradients = {name: weights.grad for name, weights in modules.named_parameters() if weights.grad is not None}
    if not any(gradient.any() for gradient in gradients.values()):
        raise BrokenContractError(f"{source} gives no weight a gradient. Look for `detach`, `no_grad` or `argmax`.")
    for name, gradient in gradients.items():
        if not gradient.isfinite().all():
            raise BrokenContractError(f"{source} gives {name} a NaN or infinite gradient. Look for the root of zero.")


def _require_image_by_image(step: Callable[[Tensor], Tensor], inputs: Tensor, source: str) -> None:
    first = step(inputs.clone())
    if isinstance(first, Tensor) and first.isfinite().all() and not same_features(first, step(inputs.clone())):
        raise BrokenContractError(f"{source} gives other features the second time. Draw noise in `predict`.")
    require_each_alone(step, inputs, source, "Take statistics in `observe_base`, or within an episode in `predict`.")


def _features(method: Method, images: Tensor) -> Tensor:
    return method.transform(method.encode(images).float())


def _batch(rig: Rig, method: Method) -> tuple[Tensor, Tensor]:
    """Rows and their targets: the first batch that the method plans, or else a random one."""
    order = torch.randperm(len(rig.images), device=rig.device)
    if not method.is_unsupervised:
        return order[:64], rig.labels[order[:64]]
    for indices, targets in method.plan_epoch(lambda: rig.features[order]):
        return order[indices], targets.to(rig.device)
    raise BrokenContractError("`plan_epoch` returned no batches. Return at least one.")
