from itertools import combinations

import numpy as np
from matplotlib.text import Text

from fsbench.pictures.canvas import panels
from fsbench.pictures.labels import name_points


def test_names_of_crowded_points_cover_neither_each_other_nor_a_point(tmp_path):
    points = np.random.default_rng(0).normal((0.9, 0.5), 0.03, (24, 2)).clip(0, 1)
    points[1] = points[0]
    with panels(tmp_path / "crowd.png", 1, size=(5.5, 4.4)) as (axes,):
        axes.scatter(*points.T)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.figure.draw_without_rendering()
        name_points(axes, [(f"class {number}", point) for number, point in enumerate(points)])
    boxes = [Text.get_window_extent(text) for text in axes.texts]  # Without their lines.
    assert len(boxes) == len(points)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(points)) for box in boxes)
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)
