"""Telling a real difference between two answers from float32 rounding."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from fsbench.checks.report import BrokenContractError
from fsbench.checks.rig import Rig, require_rows
from fsbench.checks.samples import Case
from fsbench.episodes.sampler import random_bits

TOLERANCE = 1e-3
# An iterative method can blow rounding up. How far is measured, by shaking its inputs in their last few bits.
SHAKE, SHAKES, SHAKE_MARGIN = 1e-6, 6, 5
# Rounding that moves most episodes by more than this is no excuse: such a method's scores say little.
MOST_ROUNDING = 0.02
NOISE_MARGIN = 2


def distances(expected: Tensor, found: Tensor, queries: Any = slice(None)) -> Tensor:
    """For each episode, the most that a score moved, from 0 to 1. `found` answers these `queries` of `expected`.

    A score counts by its gap to the query's best, against the episode's median gap. So the unit is the method's own,
    and a move among classes that are far behind counts for little.
    """
    before, after = (scores.amax(2, keepdim=True) - scores for scores in (expected, found))
    usual = before.where((before > 0) & before.isfinite(), torch.nan).flatten(1).nanmedian(1).values
    usual = usual.nan_to_num(1).view(-1, 1, 1)
    return (usual / (usual + before[:, queries]) - usual / (usual + after)).abs().nan_to_num(1).amax((1, 2))


def require_agreement(
    rig: Rig, case: Case, found: Tensor, fault: str, queries: Any = slice(None), *, moves_queries: bool = False
) -> None:
    """Fail with `fault`, unless `found` is the usual answer to `case` but for rounding."""
    moved, allowed = distances(rig.scores(case), found, queries), torch.tensor(TOLERANCE)
    if (moved > allowed).any():
        allowed = allowed.maximum(SHAKE_MARGIN * _rounding(rig, case))
    if (moved > allowed).any() and moves_queries:
        allowed = allowed.maximum(NOISE_MARGIN * _own_noise(rig, case))
    if (moved > allowed).any():
        raise BrokenContractError(f"on {case.title}, {fault}")


def require_each_alone(step: Callable[[Tensor], Tensor], inputs: Tensor, source: str, remedy: str) -> None:
    """Fail unless `step` gives an image the same features in any company and at any place."""
    together = step(inputs.clone())
    require_rows(together, len(inputs), source)
    for rows in ([len(inputs) - 1, 0], [1]):
        if not same_features(together[rows], step(inputs[rows])):
            raise BrokenContractError(f"{source} gives an image other features beside other images. {remedy}")


def same_features(expected: Tensor, found: Tensor) -> bool:
    scale = float(expected.abs().max())
    return expected.shape == found.shape and torch.allclose(expected, found, rtol=0, atol=TOLERANCE * scale)


def _rounding(rig: Rig, case: Case) -> Tensor:
    """How far each episode moves when its inputs change by no more than rounding would."""
    shaken = [replace(case, pool=case.pool * (1 + SHAKE * torch.randn_like(case.pool))) for _ in range(SHAKES)]
    moves = _furthest(rig, case, shaken)
    return moves * (moves.median() <= MOST_ROUNDING)


def _own_noise(rig: Rig, case: Case) -> Tensor:
    """How far each episode moves with its seed, if the method draws noise for each place in the list of queries."""
    copies = rig.predict(case.with_queries([0] * case.queries.shape[1]))
    if (distances(copies, copies.roll(1, 1)) <= TOLERANCE).all():
        return torch.tensor(0.0)
    return _furthest(rig, case, [replace(case, seeds=seeds) for seeds in random_bits(case.seeds, SHAKES)])


def _furthest(rig: Rig, case: Case, variants: list[Case]) -> Tensor:
    return torch.stack([distances(rig.scores(case), rig.predict(variant)) for variant in variants]).amax(0)
