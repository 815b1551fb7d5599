"""The checks of a method's answers."""

from dataclasses import replace

import numpy as np
import torch

from fsbench.checks import steps
from fsbench.checks.agreement import TOLERANCE, distances, require_agreement
from fsbench.checks.report import BrokenContractError, Check, NotApplicableError
from fsbench.checks.rig import Rig
from fsbench.checks.samples import EPISODES, cases
from fsbench.contracts.method import NoMethod
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded


def shape(rig: Rig) -> None:
    if not rig.has("predict"):
        raise BrokenContractError("the method has no `predict`. Give it one.")
    for case in rig.cases:
        rig.scores(case)


def finite(rig: Rig) -> None:
    for case in rig.cases:
        # As in a run, minus infinity may rule a class out.
        if not rig.scores(case).amax(2).isfinite().all():
            raise BrokenContractError(
                f"on {case.title}, some scores are NaN or infinite. "
                "Look for a division by zero, or the logarithm or root of a negative number."
            )


def repeatable(rig: Rig) -> None:
    for case in rig.cases:
        with seeded(1, rig.device):
            again = rig.predict(case)
        if (distances(rig.scores(case), again) > TOLERANCE).any():
            raise BrokenContractError(
                f"on {case.title}, a second copy of the method answers otherwise. "
                "Draw noise from `episodes.rand` or `episodes.seeds`, and keep no state in the class or module."
            )


def inputs_unchanged(rig: Rig) -> None:
    for case in rig.cases:
        given, intact = case.episodes(), case.episodes()
        rig.predict(case, episodes=given)
        for name in ("support_labels", "support", "queries", "prototypes", "support_one_hot", "seeds"):
            before, after = getattr(intact, name), getattr(given, name)
            if not (np.array_equal if name == "seeds" else torch.equal)(before, after):
                raise BrokenContractError(f"`predict` changes `episodes.{name}`. Work on a copy, not in place.")
    steps.require_inputs_unchanged(rig)


def batching(rig: Rig) -> None:
    fault = "an episode's scores depend on the others in its batch. Look for a mean or a stopping rule over all axes."
    for case in rig.cases:
        for parts in ([[0], [1], range(2, EPISODES)], [range(EPISODES)[::-1]]):
            scores = torch.cat([rig.predict(case.only(part)) for part in parts])
            require_agreement(rig, case, scores[np.concatenate(parts).argsort()], fault)


def query_order(rig: Rig) -> None:
    fault = "a query's scores depend on its place in the list. Queries come in random order, so their place is no clue."
    for case in rig.cases:
        order = torch.randperm(case.queries.shape[1])
        require_agreement(rig, case, rig.predict(case.with_queries(order)), fault, order, moves_queries=True)


def earlier_episodes(rig: Rig) -> None:
    fault = "the scores depend on episodes that came before. Keep nothing in `self`, and adapt copies of any weights."
    veteran = rig.fresh()
    for case, other in zip(rig.cases, cases(rig.cases[0].pool, seed=1), strict=True):
        rig.predict(other, veteran)
        require_agreement(rig, case, rig.predict(case, veteran), fault)


def own_images_only(rig: Rig) -> None:
    fault = "the scores depend on the pool outside the episode, or on its order. Use only public parts of `episodes`."
    for case in rig.cases:
        order = torch.randperm(len(case.pool), device=rig.device)
        strangers = case.pool[: len(order) // 3] * 2
        rows = order.argsort() + len(strangers)
        pool = torch.cat([strangers, case.pool[order]])
        moved = replace(case, pool=pool, support=rows[case.support], queries=rows[case.queries])
        require_agreement(rig, case, rig.predict(moved), fault)


def inductive(rig: Rig) -> None:
    if rig.method.transductive:
        raise NotApplicableError("it is transductive")
    fault = (
        "a query's scores depend on the other queries. Look for batch norm in training mode or statistics of the "
        "queries, or set `transductive = True`."
    )
    for case in rig.cases:
        # Half come first: batch norm in training mode may just crash on one query, which would say less.
        for kept in (slice(None, None, 2), [0], [-1]):
            require_agreement(rig, case, rig.predict(case.with_queries(kept)), fault, kept, moves_queries=True)


def negative_features(rig: Rig) -> None:
    _require_finite_or_refusal(Rig(rig.method, rig.device, signed=True))


def no_base_classes(rig: Rig) -> None:
    if not rig.has("observe_base"):
        raise NotApplicableError("it has no `observe_base`")
    _require_finite_or_refusal(Rig(rig.method, rig.device, has_base=False))


def untrained(rig: Rig) -> None:
    if rig.head is None or rig.method.needs_training:
        raise NotApplicableError("it has no head" if rig.head is None else "it needs training")
    try:
        finite(Rig(rig.method, rig.device, has_head=False))
    except FsbenchError as error:
        raise BrokenContractError("it fails without its own head. Set `needs_training = True`.") from error


def _require_finite_or_refusal(rig: Rig) -> None:
    try:
        finite(rig)
    except FsbenchError as error:
        if isinstance(error, BrokenContractError):
            raise BrokenContractError(f"{error} To refuse such input, raise FsbenchError.") from error


def _on_episodes(check: Check[Rig]) -> Check[Rig]:
    """The check, but for methods that serve retrieval alone."""

    def run(rig: Rig) -> None:
        own = "retrieval_vectors", "refine_queries", "batch_loss", "episode_loss"
        if not rig.has("predict") and (isinstance(rig.method, NoMethod) or any(map(rig.has, own))):
            raise NotApplicableError("it has no `predict`, and so serves retrieval alone")
        check.run(rig)

    return replace(check, run=run)


EPISODE_CHECKS: list[Check[Rig]] = [
    Check("shape", shape, is_basic=True),
    Check("finite", finite, is_basic=True),
    Check("repeatable", repeatable, is_basic=True),
    Check("inputs unchanged", inputs_unchanged),
    Check("batching", batching),
    Check("query order", query_order),
    Check("earlier episodes", earlier_episodes),
    Check("own images only", own_images_only),
    Check("inductive", inductive),
    Check("negative features", negative_features),
    Check("no base classes", no_base_classes),
    Check("untrained", untrained),
]
CHECKS: list[Check[Rig]] = [
    Check("encode", steps.encode, is_basic=True),
    Check("transform", steps.transform, is_basic=True),
    *map(_on_episodes, EPISODE_CHECKS),
    Check("retrieval", steps.retrieval),
    Check("loss", steps.loss),
]
