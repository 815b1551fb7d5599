"""Exact nearest neighbours by cosine, in little memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor
from torch.nn.functional import pad

from fsbench.hardware import batches_that_fit
from fsbench.registry.hooks import progress

# Taken off the cosines within a class, so that another class wins every tie, even one that rounding has blurred.
HANDICAP = 1e-6
# A tile of all pairs stays in a CPU's last cache. Its cosines are sifted in groups, by each group's highest.
# With a power of two, a group's members would compete for the same place in that cache.
TILE, GROUP = 1920, 15
# Deeper lists take in too much of each tile for sifting to pay.
DEEPEST_SIFTED = 64
COSINES_AT_ONCE = 2**24


@dataclass(frozen=True)
class Gallery:
    """Unit vectors, and their labels in rising order."""

    vectors: Tensor
    labels: Tensor

    def nearest(self, depth: int, queries: Tensor | None = None) -> Iterator[Tensor]:
        """Each image's `depth` nearest others, nearest first, in consecutive batches of (images, depth).

        With `queries`, each image searches with its row of them, and not with its own vector.
        """
        count = len(self.vectors)
        if queries is None and depth <= DEEPEST_SIFTED and count > 2 * TILE and self.vectors.is_cpu:
            return self._by_tiles(depth)
        searchers, report = self.vectors if queries is None else queries, progress("queries", count)

        def search(rows: slice) -> Tensor:
            found = self._cosines(searchers, rows, slice(0, count)).topk(depth).indices
            report(rows.stop)
            return found

        return batches_that_fit(search, count, max(1, COSINES_AT_ONCE // (count + 8 * depth)))

    def _by_tiles(self, depth: int) -> Iterator[Tensor]:
        """Cosines are symmetric, so each tile above the diagonal serves both its rows and its columns."""
        count = len(self.vectors)
        blocks = [slice(start, min(start + TILE, count)) for start in range(0, count, TILE)]
        lists = [_Shortlists(self._tile(block, block), block.start, depth) for block in blocks]
        report = progress("tiles", math.comb(len(blocks), 2))
        for done, (first, second) in enumerate(combinations(range(len(blocks)), 2), 1):
            tile = self._tile(blocks[first], blocks[second])
            # A group's members lie TILE / GROUP apart, so that both maxima run over whole vectors of memory.
            by_row, by_column = tile.view(TILE, GROUP, -1), tile.view(GROUP, -1, TILE)
            lists[first].offer(by_row.mT, by_row.amax(1), blocks[second].start)
            lists[second].offer(by_column.permute(2, 1, 0), by_column.amax(0).T, blocks[first].start)
            report(done)
        for block, own in zip(blocks, lists, strict=True):
            own.merge(room=0)
            yield own.images[: block.stop - block.start]

    def _tile(self, rows: slice, columns: slice) -> Tensor:
        tile = self._cosines(self.vectors, rows, columns)
        lacking = (0, TILE - tile.shape[1], 0, TILE - tile.shape[0])
        return pad(tile, lacking, value=-math.inf) if any(lacking) else tile

    def _cosines(self, searchers: Tensor, rows: slice, columns: slice) -> Tensor:
        cosines = searchers[rows] @ self.vectors[columns].T
        own, others = self.labels[rows], self.labels[columns]
        if own[-1] >= others[0]:
            shared = slice(*torch.searchsorted(others, torch.stack([own[0], own[-1] + 1])).tolist())
            cosines[:, shared].sub_((own[:, None] == others[shared]).float(), alpha=HANDICAP)
            cosines.diagonal(rows.start - columns.start).fill_(-math.inf)
        return cosines


class _Shortlists:
    """The nearest images so far, for a block of queries. Newcomers queue behind each list until a queue is full."""

    def __init__(self, tile: Tensor, start: int, depth: int) -> None:
        self.depth, self.cosines, self.images = depth, tile, (start + torch.arange(TILE)).expand_as(tile)
        self.merge(room=depth)

    def offer(self, groups: Tensor, highest: Tensor, start: int) -> None:
        """Take what may enter a list from a tile, as (queries, groups, members), whose images begin at `start`."""
        bars = self.cosines[:, self.depth - 1].contiguous()
        queries, numbers = (highest > bars[:, None]).nonzero(as_tuple=True)
        cosines = groups[queries, numbers]
        picks, members = (cosines > bars[queries, None]).nonzero(as_tuple=True)
        queries, counts = queries[picks], queries[picks].bincount(minlength=len(bars))
        if (self.lengths + counts).max() > self.cosines.shape[1]:
            self.merge(room=max(self.depth, int(counts.max())))
        places = torch.arange(len(queries)) + (self.lengths + counts - counts.cumsum(0))[queries]
        self.cosines[queries, places] = cosines[picks, members]
        self.images[queries, places] = start + numbers[picks] + members * groups.shape[1]
        self.lengths += counts
        if self.cosines.shape[1] > 2 * self.depth:  # Queues that had to grow would pile up over the blocks.
            self.merge(room=self.depth)

    def merge(self, room: int) -> None:
        """Sort the queues into the lists, and leave `room` behind each."""
        cosines, order = self.cosines.topk(self.depth)
        self.cosines = pad(cosines, (0, room), value=-math.inf)
        self.images = pad(self.images.gather(1, order), (0, room))
        self.lengths = torch.full((len(cosines),), self.depth)
