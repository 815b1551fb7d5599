"""Putting an entry to use: one episode, whose support is the benchmark's test images and whose queries are new."""

from collections.abc import Iterable
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from fsbench.contracts.dataset import Split
from fsbench.data.finding import images_under
from fsbench.data.pool import Pool, open_pool
from fsbench.episodes.episodic import Episodic
from fsbench.episodes.sampler import Draw
from fsbench.episodes.scoring import predict
from fsbench.errors import FsbenchError
from fsbench.files import Location
from fsbench.hardware import seeded, true_float32
from fsbench.jobs.embed import Embed
from fsbench.running.chosen import chosen_evaluations
from fsbench.suite.model import Source


def classify(
    suite: Source,
    entry: str,
    images: Location | Iterable[Location],
    *,
    only: str | None = None,
    setting: str | None = None,
    seed: int | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """The class that the entry with this label gives each of the `images`, which are files or folders of them.

    It learns from every image of the benchmark's test classes. `only` names the benchmark, if several have the entry.
    `setting` and `seed` choose among its tuned parameters and its trainings, and default to the first.
    """
    files = _image_files([images] if isinstance(images, str | PathLike) else images)
    with chosen_evaluations(suite, [entry], only, setting, seed, device, ready=False) as jobs:
        job = jobs[entry]
        known, place = job.subject.features, job.workspace.device
        if not isinstance(job.setting.component, Episodic):
            raise FsbenchError(f"'{entry}' is tested by '{job.setting.used.name}'. Choose a benchmark of episodes.")
        if known.job is None or known.pool.holds_features:
            raise FsbenchError(f"'{entry}' is tested on features. Choose a benchmark of images.")
        if job.subject.method.component.transductive and len(files) < len(known.pool.layout.classes):
            raise FsbenchError(
                f"'{entry}' is transductive, so it expects new images of all {len(known.pool.layout.classes)} classes "
                f"together, and got {len(files)}. Give more, or choose an inductive entry."
            )
        new = open_pool(Split(files, ["new"] * len(files)))
        embedding = Embed(job.workspace, "new images", new, known.job.network, known.job.method, known.job.precision)
        for needed in embedding, *job.inputs:
            needed.result()
        features = torch.cat([known.load(place), embedding.features().to(place)])
        with seeded(0, place), true_float32():
            method, features = job.subject.prepare(features)
            scores = predict(method, features, _one_episode(known.pool, new), seed=0)[0].cpu().numpy()

    best = np.argsort(-scores[np.argsort(new.order)], kind="stable")
    first, second = np.array(known.pool.layout.classes)[best[:, :2].T]
    return pd.DataFrame({"image": map(str, files), "predicted": first, "runner_up": second}, dtype="category")


def _one_episode(known: Pool, new: Pool) -> Draw:
    """The rows of `new` follow those of `known`."""
    support, queries = np.split(np.arange(len(known) + len(new))[None], [len(known)], axis=1)
    classes = np.arange(len(known.layout.classes))[None]
    return Draw(np.zeros(1, np.int64), classes, support, known.labels[None], queries, np.zeros_like(queries))


def _image_files(locations: Iterable[Location]) -> list[Path]:
    files = []
    for path in map(Path, locations):
        if not path.exists():
            raise FsbenchError(f"{path} doesn't exist. Give image files, or folders of them.")
        found = sorted(map(Path, chain(*images_under(path).values()))) if path.is_dir() else [path]
        if not found:
            raise FsbenchError(f"{path} holds no image. Give image files, or folders of them.")
        files += found
    if not files:
        raise FsbenchError("there is nothing to classify. Give image files, or folders of them.")
    return list(dict.fromkeys(files))
