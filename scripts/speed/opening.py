"""How long it takes to open a dataset, which every run does, and how much memory: the first time, and again.

    python scripts/speed/opening.py SCRATCH [--files 60000 600000] [--only NAME ...]

It needs miniImageNet (images with Ravi's CSVs) and CIFAR under FSBENCH_DATA. It saves miniImageNet again in the other
layouts under SCRATCH (3 GB, and 4 kB for each of --files), and uses them if they are already there. Each opening is a
new process, timed from start to exit.
"""

import argparse
import json
import os
import pickle
import shutil
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import timing
from PIL import Image

from fsbench import Split, data_folder
from fsbench.files import staged
from fsbench_plugins.datasets.mini_imagenet import MiniImageNet

OPEN = """
import json, sys
from fsbench.data.pool import open_pools
from fsbench.registry.index import find
dataset = find("dataset", sys.argv[1]).load()(**json.loads(sys.argv[2]))
print(f"{sum(map(len, open_pools(dataset.load()).values())):,}")
"""


@cache
def mini() -> dict[str, Split]:
    return MiniImageNet().load()


def write_folders(root: Path) -> None:
    for name, split in mini().items():
        for path, label in zip(split.items, split.labels, strict=True):
            (root / name / label).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / name / label)


def write_pickles(root: Path) -> None:
    for name, split in mini().items():
        images = np.empty((len(split.items), 84, 84, 3), np.uint8)
        rows: dict[str, list[int]] = {}
        for row, (path, label) in enumerate(zip(split.items, split.labels, strict=True)):
            images[row] = Image.open(path).convert("RGB").resize((84, 84))
            rows.setdefault(label, []).append(row)
        with (root / f"mini-imagenet-cache-{name}.pkl").open("wb") as file:
            pickle.dump({"image_data": images, "class_dict": rows}, file, protocol=5)


def write_parquet(root: Path) -> None:
    from pyarrow import parquet, table

    for name, split in mini().items():
        images = [{"bytes": Path(path).read_bytes(), "path": Path(path).name} for path in split.items]
        parquet.write_table(table({"image": images, "label": split.labels}), root / f"{name}.parquet")


def write_features(root: Path) -> None:
    features = np.random.default_rng(0).standard_normal((60_000, 640), np.float32)
    np.savez(root / "features.npz", features=features, labels=np.arange(60_000) % 100)


def write_many(count: int, root: Path) -> None:
    """Opening decodes nothing, so any distinct bytes will do."""
    for label in range(count // 600):
        (root / f"n{label:08}").mkdir()
        for number in range(600):
            (root / f"n{label:08}/n{label:08}{number:08}.jpg").write_text(f"{label} {number}")


def built(folder: Path, write: Callable[[Path], None]) -> str:
    if not folder.exists():
        with staged(folder) as draft:
            draft.mkdir()
            write(draft)
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--files", type=int, nargs="*", default=[], help="also open a folder of so many files")
    parser.add_argument("--only", nargs="*", help="the cases to run")
    parser.add_argument("--build", action="store_true", help="write the copies and stop")
    options = parser.parse_args()

    def copy(name: str, write: Callable[[Path], None], file: str = "") -> Callable[[], str]:
        return lambda: os.path.join(built(options.scratch / name, write), file)

    cases: dict[str, tuple[str, Callable[[], str | None]]] = {
        "csv": ("mini-imagenet", lambda: None),
        "manifest": ("manifest", lambda: str(data_folder() / "mini-imagenet")),
        "folders": ("folder", copy("folders", write_folders)),
        "pickles": ("mini-imagenet", copy("pickles", write_pickles)),
        "parquet": ("parquet", copy("parquet", write_parquet)),
        "features": ("features", copy("features", write_features, "features.npz")),
        "cifar10": ("cifar10", lambda: None),
        "fc100": ("fc100", lambda: None),
        **{str(count): ("folder", copy(str(count), partial(write_many, count))) for count in options.files},
    }
    paths = {case: cases[case][1]() for case in options.only or cases}
    if options.build:
        return
    rows = []
    for case, path in paths.items():
        opening = partial(timing.python, "-c", OPEN, cases[case][0], json.dumps({"path": path}))
        with timing.scratch():
            first, again = opening(), timing.best(3, opening)
        rows.append([case, first.result.strip(), *first.cells, *again.cells])
    timing.show(rows, ["Case", "Images", *timing.COLUMNS, *(f"{column}, again" for column in timing.COLUMNS)])


if __name__ == "__main__":
    main()
