"""Each query's prediction. Records keep only the episodes' scores, so the method runs again on cached features."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fsbench.episodes.episodic import Episodic
from fsbench.episodes.scoring import predict
from fsbench.errors import FsbenchError
from fsbench.hardware import reusing_memory, seeded, true_float32
from fsbench.jobs.evaluate import Evaluate
from fsbench.registry.hooks import progress
from fsbench.running.chosen import chosen_tasks
from fsbench.running.results import tune
from fsbench.suite.model import Source


def predictions(
    suite: Source,
    entry: str,
    *,
    only: str | None = None,
    setting: str | None = None,
    seed: int | None = None,
    episodes: int | None = None,
    per_class: bool = False,
    device: str = "auto",
) -> pd.DataFrame:
    """What the entry with this label predicts for each query or, with `per_class`, its accuracy on each class.

    `only` names the benchmark, if several have the entry. `setting` and `seed` narrow the rows to one of each, and
    `episodes` to that many first episodes.
    """
    with chosen_tasks(suite, [entry], only, setting, seed, device) as tasks:
        if episodes is not None and episodes < 1:
            raise FsbenchError(f"`episodes` is {episodes}. Ask for at least 1.")
        titles, frames = [task.cell.setting.title() for task in tasks], []
        for number, task in enumerate(tasks):
            for own_seed, job in tune(task)[0].test.items():
                if seed in (None, own_seed):
                    frame = _by_class(_queries(job, episodes)) if per_class else _queries(job, episodes)
                    frame.insert(0, "setting", _named(np.full(len(frame), number), titles))
                    frame.insert(1, "seed", own_seed)
                    frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def _queries(job: Evaluate, limit: int | None) -> pd.DataFrame:
    pool = job.subject.features.pool
    answers = np.concatenate(list(_answers(job, limit)), axis=1)
    numbers, rows, predicted = answers[:, np.argsort(answers[0], kind="stable")]
    return pd.DataFrame(
        {
            "episode": numbers,
            "image": _named(rows, [pool.name(row) for row in range(len(pool))]),
            "class": _named(pool.labels[rows], list(pool.layout.classes)),
            "predicted": _named(predicted, list(pool.layout.classes)),
            "correct": pool.labels[rows] == predicted,
        }
    )


def _answers(job: Evaluate, limit: int | None) -> Iterator[np.ndarray[Any, Any]]:
    """Batches of (3, queries): the episode's number, the query's row in the pool, and the predicted class."""
    protocol, source, device = job.setting.fresh(), job.subject.features, job.workspace.device
    if not isinstance(protocol, Episodic):
        raise FsbenchError(f"the protocol '{job.setting.used.name}' has no episodes, and so no predictions to list.")
    for needed in job.inputs:
        needed.result()
    count, done = min(limit or protocol.count, protocol.count), 0
    features, report = source.load(device), progress("episodes", count)
    # As in the evaluation, so that these are the very answers that it scored.
    with seeded(0, device), true_float32(), reusing_memory():
        method, features = job.subject.prepare(features)
        for draw in protocol.draws(source.pool.layout.sizes):
            if (wanted := draw.numbers < count).any():
                labels = predict(method, features, draw, protocol.seed).argmax(2).cpu().numpy()
                columns = draw.numbers[:, None], draw.queries, np.take_along_axis(draw.classes, labels, axis=1)
                yield np.array(np.broadcast_arrays(*columns), dtype=np.int32)[:, wanted].reshape(3, -1)
                report(done := done + int(wanted.sum()))


def _by_class(queries: pd.DataFrame) -> pd.DataFrame:
    classes = queries.groupby("class", observed=True)["correct"].agg(queries="size", correct="sum")
    classes["accuracy"] = (100 * classes["correct"] / classes["queries"]).round(6)
    mistakes = queries[~queries["correct"]].groupby(["class", "predicted"], observed=True).size()
    worst = mistakes.sort_values(ascending=False, kind="stable").index.to_frame(index=False).drop_duplicates("class")
    return classes.reset_index().merge(worst.rename(columns={"predicted": "most_taken_for"}), how="left", on="class")


def _named(numbers: Any, names: list[str]) -> Any:
    """`names[numbers]`, with each name stored once."""
    return pd.Categorical(names)[numbers]
