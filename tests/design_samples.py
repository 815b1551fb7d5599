"""Running an operator on plain arrays."""

import numpy as np

from fsbench import Layout
from fsbench.data.selection import Selection


def at_angles(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1).astype(np.float32)


def whole(sizes):
    return Selection.whole(Layout("pool", tuple(f"c{number}" for number in range(len(sizes))), tuple(map(int, sizes))))


def shown(features, sizes=None, targets=None, seed=0):
    """What an operator sees. Without `sizes`, and among the `targets`, each vector is a class."""
    test = None if targets is None else shown(targets)
    return whole([1] * len(features) if sizes is None else sizes).training_set([seed], np.float32(features), test)


def classes_after(operator, features, sizes=None, targets=None, seed=0):
    """Each new class's image numbers, in order of the first."""
    images = shown(features, sizes, targets, seed)
    selection = whole(images.layout.sizes).after(operator, images)
    return [rows.tolist() for rows in np.split(selection.rows, np.cumsum(selection.sizes)[:-1])]
