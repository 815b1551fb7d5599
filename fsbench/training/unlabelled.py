"""What an unsupervised method is given in place of classes: the images, in an order that their content decides."""

from dataclasses import replace

import numpy as np

from fsbench.data.pool import Pool
from fsbench.data.selection import SelectedRows
from fsbench.embedding import Images
from fsbench.episodes.sampler import Integers
from fsbench.training.classes import Classes


def content_order(pool: Pool) -> Integers:
    """The pool's rows by their digests. Under any other labels or file names, the images come in the same order."""
    return np.lexsort([pool.turns, pool.contents])


def in_content_order(images: Images, pool: Pool) -> Images:
    return replace(images, array=SelectedRows(images.array, content_order(pool)))


def unlabelled(images: Images, pool: Pool) -> Classes:
    """A pool's images as one class."""
    return Classes(in_content_order(images, pool), (len(pool),))
