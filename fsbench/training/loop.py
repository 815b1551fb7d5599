"""The training loop that every method shares."""

import copy
import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fsbench.contracts.method import Method
from fsbench.episodes.sampler import Purpose, stream
from fsbench.errors import FsbenchError
from fsbench.hardware import reseed
from fsbench.registry.hooks import progress
from fsbench.suite.recipe import Recipe
from fsbench.training.checkpoint import read_checkpoint, write_checkpoint
from fsbench.training.classes import Classes
from fsbench.training.feeds import feed_for
from fsbench.training.holding import hold_still
from fsbench.training.optimizers import build_optimizer, lr_factor
from fsbench.training.validation import validation_accuracy

CHECKPOINT_SECONDS = 30
CURVE_POINTS = 50


@dataclass
class History:
    """How training has gone so far."""

    step: int = 0
    losses: list[tuple[int, float]] = field(default_factory=list)
    accuracies: list[tuple[int, float]] = field(default_factory=list)
    best_step: int = 0
    best_weights: dict[str, Tensor] | None = None


def train(
    method: Method,
    modules: nn.ModuleDict,
    recipe: Recipe,
    base: Classes,
    val: Classes | None,
    seed: int,
    checkpoint: Path,
) -> History:
    """Train `modules`, which are attached to `method`, and leave them with the weights that validated best.

    Training goes on from `checkpoint` if that exists. Each step is seeded by its number, so on a CPU it then ends
    with the same weights as if it had never stopped.
    """
    base, val = base.resident(), val and val.resident()
    still_norms = hold_still(modules["backbone"], recipe)
    optimizer = build_optimizer(recipe, modules, base.images.device)
    feed = feed_for(method)(method, modules, base.images, np.array(base.sizes), recipe, seed, still_norms)
    history = History()
    recent: list[Any] = []
    if saved := read_checkpoint(checkpoint):
        modules.load_state_dict(saved["weights"])
        # The groups' settings are the recipe's and this device's, so only the moments are taken over.
        optimizer.load_state_dict(optimizer.state_dict() | {"state": saved["optimizer"]["state"]})
        history, feed.state, recent = History(**saved["history"]), saved["feed"], saved["recent"]

    report, saved_at = progress("steps", recipe.steps), time.monotonic()
    for step in range(history.step, recipe.steps):
        reseed(int(stream(seed, np.array([step]), Purpose.TRAINING)[0]), base.images.device)
        recent.append(_descend(feed.loss(step), modules, optimizer, recipe, step))
        history.step = step + 1

        is_last = history.step == recipe.steps
        validates = val is not None and (is_last or history.step % (recipe.validation.every or 1) == 0)
        saves = not is_last and (validates or time.monotonic() - saved_at > CHECKPOINT_SECONDS)
        logs = is_last or history.step % math.ceil(recipe.steps / CURVE_POINTS) == 0
        # Reading a loss waits for the device, so an accelerator's are read only now and then.
        if base.images.device.type == "cpu" or logs or validates or saves:
            recent = _finite(recent, history.step)
        if logs:
            history.losses.append((history.step, sum(recent) / len(recent)))
            recent = []
        if val is not None and validates:
            modules.eval()
            _keep_if_best(history, modules, validation_accuracy(method, recipe, base, val))
        if saves:
            states = {"weights": modules.state_dict(), "optimizer": optimizer.state_dict(), "feed": feed.state}
            write_checkpoint(checkpoint, states | {"history": vars(history), "recent": recent})
            saved_at = time.monotonic()
        report(history.step)

    if history.best_weights is None:
        history.best_step = recipe.steps
    else:
        modules.load_state_dict(history.best_weights)
    return history


def _descend(loss: Tensor, modules: nn.Module, optimizer: torch.optim.Optimizer, recipe: Recipe, step: int) -> Tensor:
    if not isinstance(loss, Tensor) or loss.numel() != 1 or not loss.requires_grad:
        raise FsbenchError("the loss must be one number, as a tensor that depends on the weights.")
    for group in optimizer.param_groups:
        group["lr"] = group["peak_lr"] * lr_factor(recipe, step)
    optimizer.zero_grad()
    loss.backward()
    if recipe.clip:
        nn.utils.clip_grad_norm_(modules.parameters(), recipe.clip)
    optimizer.step()
    return loss.detach()


def _finite(losses: list[Any], step: int) -> list[float]:
    values = [float(loss) for loss in losses]
    if not all(map(math.isfinite, values)):
        raise FsbenchError(f"the loss became NaN or infinite by step {step}. Lower `lr`, or set `clip` or `warmup`.")
    return values


def _keep_if_best(history: History, modules: nn.Module, accuracy: float) -> None:
    history.accuracies.append((history.step, accuracy))
    if accuracy >= max(earlier for _, earlier in history.accuracies):
        history.best_step, history.best_weights = history.step, copy.deepcopy(modules.state_dict())
