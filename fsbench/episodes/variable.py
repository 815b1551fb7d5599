"""The `variable-episodes` protocol."""

from collections.abc import Iterator, Sequence

import numpy as np

from fsbench.contracts.layout import Layout
from fsbench.episodes.episodic import IMAGES_PER_DRAW, EpisodeCount, Episodic, Images, Ways, check_room
from fsbench.episodes.ragged import by_shape, draw_classes, draw_images, uniform
from fsbench.episodes.sampler import Draw, Integers, Purpose, random_bits, stream
from fsbench.errors import FsbenchError

# Episodes of one shape are gathered among this many, so memory doesn't grow with their number.
EPISODES_PER_WINDOW = 50_000


class VariableEpisodes(Episodic):
    """Episodes that differ in their ways, and classes that differ in their shots, in the manner of Meta-Dataset.

    The defaults are Meta-Dataset's. Classes are drawn uniformly, with no regard to a hierarchy.
    """

    citation = (
        "Triantafillou et al. Meta-Dataset: A Dataset of Datasets for Learning to Learn from Few Examples. ICLR 2020."
    )

    min_ways: Ways = 5
    max_ways: Ways = 50
    """Or all the classes, if there are fewer."""
    max_queries: Images = 10
    """Query images of each class, or half of the episode's smallest class if that is less."""
    max_support: Images = 500
    """Support images in an episode."""
    max_contribution: Images = 100
    """The most that a class adds to the size of the support, before that is shared out."""
    episodes: EpisodeCount = 10_000

    def __post_init__(self) -> None:
        if self.min_ways > self.max_ways:
            raise ValueError(f"`min_ways` is {self.min_ways}, above `max_ways`, {self.max_ways}. Change one of them")

    @property
    def count(self) -> int:
        return self.episodes

    def title(self) -> str:
        return "variable ways and shots"

    def check(self, layout: Layout) -> None:
        ways = min(self.max_ways, len(layout.classes))
        check_room(layout, self.min_ways, "min_ways", images=self.max_support + ways * self.max_queries)
        if self.max_support < ways:
            raise FsbenchError(
                f"{ways}-way episodes need a support image for each class, and `max_support` is {self.max_support}. "
                "Raise it, or lower `max_ways`."
            )
        size, name = min(zip(layout.sizes, layout.classes, strict=True))
        if size < 2:
            raise FsbenchError(f"class '{name}' has 1 image, and a shot and a query need 2. Add one, or remove it.")

    def draws(self, sizes: Sequence[int]) -> Iterator[Draw]:
        choices = min(self.max_ways, len(sizes)) - self.min_ways + 1
        class_sizes = np.array(sizes)
        for start in range(0, self.episodes, EPISODES_PER_WINDOW):
            numbers = np.arange(start, min(start + EPISODES_PER_WINDOW, self.episodes))
            all_ways = self.min_ways + (uniform(stream(self.seed, numbers, Purpose.WAYS)) * choices).astype(np.int64)
            for ways in np.unique(all_ways):
                yield from self._draws_with(int(ways), class_sizes, numbers[all_ways == ways])

    def _draws_with(self, ways: int, sizes: Integers, numbers: Integers) -> Iterator[Draw]:
        classes = draw_classes(len(sizes), numbers, ways, self.seed)
        shots, queries = self._counts(sizes[classes], numbers)
        for part in by_shape(shots, queries, 4 * IMAGES_PER_DRAW):
            counts = queries[part]
            yield from draw_images(sizes, numbers[part], classes[part], shots[part], counts, counts, self.seed)

    def _counts(self, sizes: Integers, numbers: Integers) -> tuple[Integers, Integers]:
        """The shots and queries of classes with these `sizes`. All three are (episodes, ways)."""
        ways = sizes.shape[1]
        noise = uniform(random_bits(stream(self.seed, numbers, Purpose.SHARES), ways + 1)).T.copy()
        queries = np.minimum(self.max_queries, sizes.min(1, keepdims=True) // 2)
        left = sizes - queries

        contributions = np.floor(noise[:, :1] * np.minimum(self.max_contribution, left)) + 1
        support = np.minimum(self.max_support, contributions.sum(1, keepdims=True))
        weights = sizes * np.exp2(2 * noise[:, 1:] - 1)
        shots = 1 + (weights / weights.sum(1, keepdims=True) * (support - ways)).astype(np.int64)
        return np.minimum(shots, left), queries.repeat(ways, axis=1)
