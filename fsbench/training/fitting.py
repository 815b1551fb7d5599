"""Filling in what a recipe leaves open, from the classes that it will train on."""

from collections.abc import Sequence
from typing import Any

from fsbench.contracts.component import overrides
from fsbench.contracts.layout import Layout
from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.errors import FsbenchError, located
from fsbench.suite.recipe import Recipe, Validation

BATCH_OPTIONS = {"batch_size", "balanced"}
EPISODE_OPTIONS = {"ways", "shots", "queries", "episodes"}
VALIDATIONS = 10
MIN_STEPS_BETWEEN_VALIDATIONS = 100


def trains_on_episodes(method: Method) -> bool:
    return overrides(method, Method, "episode_loss")


def check_trainable(method: Method, recipe: Recipe) -> None:
    """Refuse a method without a loss, and options that its loss would ignore."""
    episodic = trains_on_episodes(method)
    if not (episodic or overrides(method, Method, "batch_loss")):
        raise FsbenchError(
            "this method has no loss to train with. Train a backbone with another method under `backbones:`, "
            "and name it in this entry."
        )
    if episodic and method.is_unsupervised:
        raise FsbenchError("`plan_epoch` is for training without labels, and episodes are made of them. Keep one.")
    if method.is_unsupervised:
        unit, ignored = "the batches that it plans without labels", BATCH_OPTIONS | EPISODE_OPTIONS | {"validation"}
    else:
        unit, ignored = ("episodes", BATCH_OPTIONS) if episodic else ("plain batches", EPISODE_OPTIONS)
    if given := sorted(ignored & recipe.model_fields_set):
        raise FsbenchError(f"this method trains on {unit}, so `{given[0]}` would have no effect. Remove it.")
    if method.inputs == "images" and (recipe.parts or recipe.frozen_norms):
        raise FsbenchError(
            "this method runs the backbone itself in testing, where `parts` and `frozen_norms` don't hold. Remove them."
        )
    if recipe.frozen and not overrides(method, Method, "build_head"):
        raise FsbenchError("this method has no modules of its own, so nothing would be trained. Remove `frozen`.")
    if recipe.frozen and (method.inputs == "images" or overrides(method, Method, "encode")):
        raise FsbenchError("this method runs the backbone itself, so its features can't be shared. Remove `frozen`.")
    if recipe.frozen and not (method.needs_training or overrides(method, Method, "class_weights")):
        raise FsbenchError(
            "this method is tested without its own modules, so training just those would change no score. "
            "Remove `frozen` or, if the method is yours and does use them, set `needs_training = True`."
        )


def fit_inputs(recipe: Recipe, train: Pool, augment: Sequence[str], fast_bf16: bool) -> Recipe:
    """The recipe with its augmentation and precision settled. They don't depend on the classes."""
    filled: dict[str, Any] = {}
    if train.holds_features and (recipe.augment or recipe.views):
        raise FsbenchError("float inputs are used as they are. To augment them, give the images as uint8.")
    if recipe.augment is None:
        filled["augment"] = () if train.holds_features or (recipe.frozen and not recipe.views) else tuple(augment)
    if recipe.views and not filled.get("augment", recipe.augment):
        raise FsbenchError("without augmentation, all the `views` would be alike. Set `augment`, or remove `views`.")
    if recipe.precision == "auto":
        filled["precision"] = "bf16" if fast_bf16 else "float32"
    return recipe.model_copy(update=filled)


def fit_recipe(
    recipe: Recipe, method: Method, train: Pool, val: Pool | None, augment: Sequence[str], fast_bf16: bool
) -> Recipe:
    """The recipe with nothing left open, checked against the classes."""
    recipe = fit_inputs(recipe, train, augment, fast_bf16)
    method.check_training_set(sum(train.layout.sizes))
    # A method that plans its batches has no use for the default size, and a board shouldn't show it.
    filled: dict[str, Any] = {"batch_size": 0} if method.is_unsupervised else {}
    if trains_on_episodes(method):
        with located("training classes"):
            filled |= _fit_shape(recipe, train.layout, ways=20, shots=5, queries=10)
    if val is not None:
        with located("validation classes"):
            shape = _fit_shape(recipe.validation, val.layout, ways=5, shots=filled.get("shots", 5), queries=15)
        every = recipe.validation.every or max(MIN_STEPS_BETWEEN_VALIDATIONS, recipe.steps // VALIDATIONS)
        filled["validation"] = recipe.validation.model_copy(update={**shape, "every": every})
    return recipe.model_copy(update=filled)


def _fit_shape(given: Recipe | Validation, layout: Layout, *, ways: int, shots: int, queries: int) -> dict[str, Any]:
    smallest = min(layout.sizes)
    ways = given.ways or max(2, min(ways, len(layout.sizes)))
    shots = given.shots or max(1, min(shots, smallest - (given.queries or smallest // 2)))
    queries = given.queries or max(1, min(queries, smallest - shots))
    # Unvalidated, so that a shape past the protocol's limits gets the message of `check`.
    protocol = EpisodeProtocol()
    protocol.ways, protocol.shots, protocol.queries = ways, shots, queries
    protocol.check(layout)
    return {"ways": ways, "shots": shots, "queries": queries}
