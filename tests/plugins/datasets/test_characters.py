import numpy as np
import pytest
from sklearn.datasets import load_digits

from dataset_files import layouts, opened, write_images
from fsbench import FsbenchError, data_folder
from fsbench.errors import NotDownloadedError
from fsbench_plugins.datasets.digits import Digits
from fsbench_plugins.datasets.glyphs import Glyphs
from fsbench_plugins.datasets.omniglot import Omniglot


def test_glyphs_are_distinct_and_keep_the_fingerprints_that_boards_rest_on():
    pools = opened(Glyphs())
    assert [pool.layout.sizes for pool in pools.values()] == [(20,) * 240, (20,) * 60, (20,) * 100]
    assert len({digest for pool in pools.values() for digest in pool.digests}) == 8000
    assert [pool.layout.fingerprint[:10] for pool in pools.values()] == ["147bb3da24", "7becfddd1a", "c2f7267d26"]


def test_digits_are_those_of_scikit_learn_as_dark_ink_on_white():
    split, reference = Digits().load()["test"], load_digits()
    np.testing.assert_array_equal(split.labels, reference.target)
    np.testing.assert_allclose((255 - split.items[:, 1:-1, 1:-1]) / 255 * 16, reference.images, atol=0.04)
    assert (split.items[:, 0] == 255).all()


def test_omniglot_needs_both_archives_whole_and_divides_gurmukhi(monkeypatch):
    root = data_folder() / "omniglot-py"
    write_images(root / "images_background", "Hebrew/character01/1.png")
    with pytest.raises(NotDownloadedError, match="images_evaluation"):
        Omniglot().load()
    write_images(root / "images_evaluation", "Gurmukhi/character41/2.png", "Gurmukhi/character42/3.png")
    with pytest.raises(FsbenchError, match="not 20,560 in 1,028"):
        Omniglot().load()

    monkeypatch.setattr(Omniglot, "sizes", dict.fromkeys(["train", "val", "test"], (1, 1)))
    upright = {split: layout.classes for split, layout in layouts(Omniglot(path=root, rotations=False)).items()}
    assert upright == {
        "train": ("Gurmukhi/character41",),
        "val": ("Hebrew/character01",),
        "test": ("Gurmukhi/character42",),
    }
    assert layouts(Omniglot())["val"].classes == tuple(f"Hebrew/character01/rot{a:03}" for a in (0, 90, 180, 270))
