"""From a folder of images to a table of eight methods at 1 and 5 shots: fsbench against EasyFSL.

    python scripts/speed/end_to_end.py $FSBENCH_DATA/CUB_200_2011/images

fsbench's side is one whole `fsbench run` from an empty cache, with intervals, ranks and plots. EasyFSL's is its
imports, `predict_embeddings` once with its best batch size and workers, and `evaluate` on those features with its
best number of threads. Each `evaluate` is timed for `--seconds` and scaled up, since all of it would take an hour
or more. Both sides have the same backbone, parameters and steps, and find the weights downloaded.
"""

from pathlib import Path

import click
import easyfsl_peer
import pandas as pd
import timing
import yaml
from easyfsl.datasets import FeaturesDataset
from easyfsl.utils import predict_embeddings
from easyfsl_peer import PAIRS
from plain_embedding import best_loader, link_classes, model_and_images
from torch.utils.data import DataLoader

WAYS, SHOTS = 5, [1, 5]
CUB_TEST_CLASSES = slice(3, None, 4)


def with_fsbench(folder: Path, model: str, episodes: int) -> tuple[timing.Cost, pd.DataFrame]:
    backbone = {"name": "timm", "model": model}
    entries = [
        {"method": {"name": name, **pair.parameters()}, "backbone": backbone, "label": name}
        for name, pair in PAIRS.items()
    ]
    protocol = {"ways": WAYS, "shots": SHOTS, "episodes": episodes}
    benchmark = {"dataset": {"name": "folder", "path": str(folder)}, "protocol": protocol, "entries": entries}
    with timing.scratch() as scratch:
        (scratch / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": {"photos": benchmark}}))
        cost = timing.command("run", "suite.yaml", "--device", "cpu", cwd=scratch)
        return cost, pd.read_csv(scratch / "leaderboard/results.csv", index_col=["label", "shots"])


def easyfsl_features(folder: Path, model: str) -> tuple[float, FeaturesDataset]:
    """The seconds from the start of a process to the features."""
    options = best_loader(predict_embeddings, *model_and_images(folder, model))

    def extract() -> FeaturesDataset:
        network, images = model_and_images(folder, model)
        return FeaturesDataset.from_dataframe(predict_embeddings(DataLoader(images, **options), network))

    imports = timing.python("-c", "import timm, easyfsl.datasets, easyfsl.samplers, easyfsl.utils")
    cost = timing.call(extract)
    print(f"EasyFSL: imports {imports.seconds:.1f} s, {len(cost.result):,} images {cost.seconds:.1f} s, {options}\n")
    return imports.seconds + cost.seconds, cost.result


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="resnet18.a1_in1k", show_default=True)
@click.option("--all-classes", is_flag=True, help="Not just every fourth, as are CUB's test classes.")
@click.option("--episodes", "counts", multiple=True, default=[10_000, 600], show_default=True)
@click.option("--seconds", default=0.6, show_default=True, help="The least time of one of EasyFSL's runs.")
def main(source: Path, model: str, all_classes: bool, counts: list[int], seconds: float) -> None:
    with timing.scratch() as scratch:
        folder = source.absolute() if all_classes else link_classes(source, scratch / "photos", CUB_TEST_CLASSES)
        ours = [with_fsbench(folder, model, episodes) for episodes in counts]
        start, features = easyfsl_features(folder, model)
    rates = {
        (name, shots): max(timing.rates(easyfsl_peer.timers(pair, features, WAYS, shots, "cpu"), seconds, 2, counts[0]))
        for name, pair in PAIRS.items()
        for shots in SHOTS
    }
    own = ours[0][1].seconds
    timing.show(
        [[*row, f"{own[row]:.2f}", f"{counts[0] / rate:.1f}"] for row, rate in rates.items()],
        [f"Seconds for {counts[0]:,} episodes", "Shots", "fsbench", "EasyFSL"],
    )
    rows = []
    for episodes, (cost, _) in zip(counts, ours, strict=True):
        theirs = start + sum(episodes / rate for rate in rates.values())
        rows.append([f"{episodes:,}", *cost.cells, f"{theirs:,.0f}", f"{theirs / cost.seconds:.1f}"])
    timing.show(rows, ["Episodes", *timing.COLUMNS, "EasyFSL's seconds", "Ratio"])


if __name__ == "__main__":
    main()
