"""How long drawing, exporting and reading 10,000 episodes takes, from 20 classes of 600 images."""

from collections import deque

import numpy as np
import timing

from fsbench import Split
from fsbench.boards.text import spreadsheet
from fsbench.data.pool import open_pool
from fsbench.episodes.export import export_episodes
from fsbench.episodes.imported import ImportedEpisodes
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.variable import VariableEpisodes


def main() -> None:
    pool = open_pool(Split(np.random.default_rng(0).normal(size=(12_000, 4)), np.arange(20).repeat(600)))
    even, sizes = EpisodeProtocol(shots=5), pool.layout.sizes
    costs = {
        f"Draw {setting.title()}": timing.best(3, timing.call, lambda each: deque(each.draws(sizes), 0), setting)
        for setting in (even, EpisodeProtocol(shots=5, dirichlet=2), VariableEpisodes())
    }
    with timing.scratch() as folder:
        path = folder / "episodes.csv"
        costs[f"Export {even.title()}"] = timing.call(export_episodes, even, pool, path, spreadsheet)
        costs["Read its 1,000,000 lines"] = timing.call(ImportedEpisodes(path=path).bound, pool)
    timing.show([[title, *cost.cells] for title, cost in costs.items()], ["10,000 episodes", *timing.COLUMNS])


if __name__ == "__main__":
    main()
