"""A synthetic population of image features, networks that distort them, and two methods to score on them."""

import numpy as np
from numpy.typing import NDArray

from fsbench.episodes.sampler import Draw, Integers

Features = NDArray[np.float32]

DIMENSIONS = 8
ROTATIONS = 4


class Population:
    """Fixed classes with endless images. As in real data, classes come in look-alike groups and some images are odd."""

    def __init__(self, sizes: Integers, rotated: bool) -> None:
        rng = np.random.default_rng(0)
        self.rotations = ROTATIONS if rotated else 1
        self.sizes = sizes[: len(sizes) // self.rotations]
        classes = len(self.sizes)
        groups = rng.normal(0, 0.55, (classes // 4 + 1, DIMENSIONS))
        self.centres = groups[np.arange(classes) // 4] + rng.normal(0, 0.45, (classes, DIMENSIONS))
        self.spreads = rng.lognormal(0, 0.2, (classes, 1)) * rng.lognormal(-0.2, 0.2, (classes, DIMENSIONS))

    def pool(self, rng: np.random.Generator) -> Features:
        """Fresh test images, class after class. A rotation permutes a drawing's features, so it is just as odd."""
        labels = np.arange(len(self.sizes)).repeat(self.sizes)
        oddness = rng.lognormal(0, 0.3, (len(labels), 1))
        images = self.centres[labels] + oddness * self.spreads[labels] * rng.normal(size=(len(labels), DIMENSIONS))
        return np.vstack([np.roll(images, 2 * turn, axis=1) for turn in range(self.rotations)]).astype(np.float32)


def embed(pool: Features, rng: np.random.Generator, distortion: float = 0.06) -> Features:
    """The pool as a freshly trained network sees it: its seed decides how it bends the space."""
    bend = np.eye(DIMENSIONS) + rng.normal(0, distortion, (DIMENSIONS, DIMENSIONS))
    return pool @ bend.astype(np.float32)


def blur(pool: Features, rng: np.random.Generator) -> Features:
    """The pool with errors of its own on each image. All such views are equally good."""
    return pool + np.float32(0.3) * rng.standard_normal(pool.shape, dtype=np.float32)


def accuracies(pool: Features, draw: Draw, transductive: bool) -> list[NDArray[np.float64]]:
    """Each episode's accuracy by nearest prototype and, if `transductive`, also after one step of soft k-means."""
    episodes, ways = draw.classes.shape
    shots = draw.support.shape[1] // ways
    support = pool.take(draw.support, axis=0).reshape(episodes, ways, shots, -1)
    support_sums = np.einsum("ewsd->ewd", support)
    queries = pool.take(draw.queries, axis=0)
    columns = np.ascontiguousarray(queries.transpose(0, 2, 1))

    closeness = _closeness(support_sums / shots, columns)
    found = [_accuracy(closeness, draw)]
    if transductive:
        shares = np.exp(closeness)
        shares /= np.einsum("ewq->eq", shares)[:, None]
        centres = (support_sums + shares @ queries) / (shots + np.einsum("ewq->ew", shares))[..., None]
        found.append(_accuracy(_closeness(centres, columns), draw))
    return found


def _closeness(centres: Features, columns: Features) -> Features:
    """Minus half the squared distances (episodes, ways, queries), shifted so that each query's nearest has 0."""
    closeness = centres @ columns
    closeness -= np.einsum("ewd,ewd->ew", centres, centres)[..., None] / 2
    closeness -= closeness.max(axis=1, keepdims=True)
    return closeness


def _accuracy(closeness: Features, draw: Draw) -> NDArray[np.float64]:
    episodes, ways, queries = closeness.shape
    own = (ways * np.arange(episodes)[:, None] + draw.query_labels) * queries + np.arange(queries)
    return np.count_nonzero(closeness.take(own) == 0, axis=1) / queries
