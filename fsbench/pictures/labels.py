"""Naming the points of a scatter plot, so that no name covers another."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

Named = tuple[str, tuple[float, float]]
MARKER, CLEARANCE = 3, 1  # in points
DISTANCES = range(4, 150, 6)  # from a point to its name
DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), *product((0.7, -0.7), repeat=2)]
TEXT: Any = {"ha": "center", "va": "center", "fontsize": 7, "in_layout": False}
LEADER = {"arrowstyle": "-", "color": "grey", "linewidth": 0.5, "shrinkA": 0, "shrinkB": MARKER}


def name_points(axes: Axes, points: Sequence[Named]) -> None:
    """Put each name at the nearest free place, with a line to its point if that is not right beside it.

    The figure must be laid out already. A name that fits nowhere is left out.
    """
    scale, centres = axes.figure.dpi / 72, axes.transData.transform([point for _, point in points])
    taken = [Bbox([centre, centre]).padded(scale * MARKER) for centre in centres]
    for (name, point), centre in zip(points, centres, strict=True):
        probe = axes.text(0, 0, name, **TEXT)
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        for distance, direction in product(DISTANCES, DIRECTIONS):
            offset = scale * distance * np.array(direction) + half * np.sign(direction)
            box = Bbox([centre + offset - half, centre + offset + half])
            if all(axes.bbox.contains(x, y) for x, y in box.corners()) and not box.count_overlaps(taken):
                taken.append(box.padded(scale * CLEARANCE))
                leader = LEADER if distance > DISTANCES[0] else None
                axes.annotate(name, point, offset / scale, textcoords="offset points", arrowprops=leader, **TEXT)
                break
