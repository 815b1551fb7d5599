"""How long drawing, exporting and reading 10,000 episodes takes, from 20 classes of 600 images."""

import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import numpy as np

from fsbench import Split
from fsbench.boards.text import spreadsheet
from fsbench.data.pool import open_pool
from fsbench.episodes.export import export_episodes
from fsbench.episodes.imported import ImportedEpisodes
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.variable import VariableEpisodes


def report(title: str, work: Callable[[], object], runs: int) -> None:
    print(f"{min(repeat(work, number=1, repeat=runs)):7.3f} s  {title}")


def main() -> None:
    pool = open_pool(Split(np.random.default_rng(0).normal(size=(12_000, 4)), np.arange(20).repeat(600)))
    even = EpisodeProtocol(shots=5)
    for setting in (even, EpisodeProtocol(shots=5, dirichlet=2), VariableEpisodes()):
        report(f"draw {setting.title()}", lambda each=setting: deque(each.draws(pool.layout.sizes), 0), runs=3)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episodes.csv")
        report(f"export {even.title()}", lambda: export_episodes(even, pool, path, spreadsheet), runs=1)
        report("read its 1,000,000 lines", lambda: ImportedEpisodes(path=path).bound(pool), runs=1)


if __name__ == "__main__":
    main()
