"""One pass over the episodes, to learn which images they use and how those images' episodes scored."""

from collections.abc import Iterable, Iterator

import numpy as np

from fsbench.episodes.sampler import Draw, Integers
from fsbench.statistics.estimates import Floats

# Image uses handled at a time: enough to hide the loop over rows, and few enough to stay in cache.
CHUNK = 1 << 17


class Usage:
    """Sums over episodes, by unit and by family.

    A unit is an image, or all rotations of one drawing. A family is a class, or all rotations of one.
    """

    def __init__(self, residuals: Floats, sizes: Integers, draws: Iterable[Draw], families: Integers | None) -> None:
        names = np.arange(len(sizes)) if families is None else families
        _, first_class, self._family_of_class = np.unique(names, return_index=True, return_inverse=True)
        self.sizes = sizes[first_class]
        if not np.array_equal(self.sizes[self._family_of_class], sizes):
            raise ValueError("Classes of one family must hold the same number of images.")
        self.starts = np.cumsum(self.sizes) - self.sizes
        shifts = self.starts[self._family_of_class] - (np.cumsum(sizes) - sizes)
        self._unit_of_image = np.arange(sizes.sum()) + shifts.repeat(sizes)
        self._has_rotations = len(self.sizes) < len(sizes)

        # For each row and unit, the residuals of the episodes that use it.
        self.totals = np.zeros((len(residuals), self.sizes.sum()))
        self.queried = np.zeros(self.sizes.sum(), dtype=bool)
        # By family, over every time that an episode takes m images of one of its classes: sums of 1, shots, m and m².
        self.visits, self.shots, self.taken, self.taken_squared = np.zeros((4, len(self.sizes)))
        # What each visit puts into the spread of `totals` on its own, as (episodes, families, amounts).
        self.self_overlaps: list[tuple[Integers, Integers, Floats]] = []

        times_drawn = np.zeros(residuals.shape[1], dtype=np.int64)
        for chunk in _chunks(draws):
            numbers = np.concatenate([draw.numbers for draw in chunk])
            np.add.at(times_drawn, numbers, 1)
            units = [self._visit(draw) for draw in chunk]
            lengths = np.concatenate([np.full(len(batch), batch.shape[1]) for batch in units])
            flat_units = np.concatenate(units, axis=None)
            for totals, row in zip(self.totals, residuals[:, numbers], strict=True):
                np.add.at(totals, flat_units, row.repeat(lengths))
        if (times_drawn != 1).any():
            raise ValueError(f"The draws must hold each of the {len(times_drawn)} scored episodes exactly once.")

    def _visit(self, draw: Draw) -> Integers:
        """Count the images that a batch takes from each class, and return them as units: (episodes, images)."""
        families = self._family_of_class[draw.classes]
        shots = _label_counts(draw.support_labels, families.shape[1])
        taken = shots + _label_counts(draw.query_labels, families.shape[1])
        np.add.at(self.visits, families.ravel(), 1.0)
        for sums, amounts in (self.shots, shots), (self.taken, taken), (self.taken_squared, taken**2):
            np.add.at(sums, families.ravel(), amounts.ravel())

        units = self._unit_of_image[np.hstack([draw.support, draw.queries])]
        self.queried[units[:, draw.support.shape[1] :]] = True
        overlaps = taken * (1 - taken / self.sizes[families])
        if self._has_rotations:
            self._merge_rotations(overlaps, families, units)
        self.self_overlaps.append((draw.numbers, families.astype(np.int32), overlaps))
        return units

    def _merge_rotations(self, overlaps: Floats, families: Integers, units: Integers) -> None:
        """Correct `overlaps` where an episode holds two rotations of a class, and so may use a drawing twice."""
        ordered = np.sort(families, axis=1)
        for episode in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1)):
            present, slots, family_of_slot = np.unique(families[episode], return_index=True, return_inverse=True)
            used, times = np.unique(units[episode], return_counts=True)
            owners = np.searchsorted(self.starts[present], used, side="right") - 1
            taken = np.bincount(owners, times, len(slots))
            merged = np.bincount(owners, times**2, len(slots)) - taken**2 / self.sizes[present]
            overlaps[episode] = (merged / np.bincount(family_of_slot))[family_of_slot]


def _label_counts(labels: Integers, ways: int) -> Floats:
    """How often each episode holds each label: (episodes, ways)."""
    cells = labels + ways * np.arange(len(labels))[:, None]
    return np.bincount(cells.ravel(), minlength=len(labels) * ways).reshape(-1, ways).astype(np.float64)


def _chunks(draws: Iterable[Draw]) -> Iterator[list[Draw]]:
    """Cut large batches and gather small ones, so that the cost doesn't depend on how the episodes are batched."""
    chunk: list[Draw] = []
    uses = 0
    for draw in draws:
        length = draw.support.shape[1] + draw.queries.shape[1]
        step = max(1, CHUNK // length)
        for start in range(0, len(draw.numbers), step):
            chunk.append(_part(draw, slice(start, start + step)))
            uses += len(chunk[-1].numbers) * length
            if uses >= CHUNK // 2:
                yield chunk
                chunk, uses = [], 0
    if chunk:
        yield chunk


def _part(draw: Draw, episodes: slice) -> Draw:
    return Draw(**{name: array[episodes] for name, array in vars(draw).items()})
