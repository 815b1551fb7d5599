"""Records with made-up scores, for testing boards without running a method."""

import hashlib

import numpy as np

from fsbench.contracts.layout import Layout
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.records.listing import ListedEntry, Listing
from fsbench.records.record import Record, TrainingRun, Used
from fsbench.records.scores import PackedScores
from fsbench.records.shelf import Shelf

DATASET = Used(name="toy", package="tests", parameters={"split": "first"})


def layout(fingerprint="f" * 32, size=40, classes=10):
    return Layout(fingerprint, tuple(f"class{n}" for n in range(classes)), (size,) * classes)


def training(seed=0, dataset=DATASET, points=50):
    steps = range(60, 60 * points + 1, 60)
    return TrainingRun(
        method=Used(name="nearest", package="tests", parameters={}),
        dataset=dataset,
        fingerprint="e" * 32,
        recipe={"steps": steps[-1], "lr": 0.002},
        seed=seed,
        best_step=steps[-1],
        losses=[(step, round(20 / step**0.5 + seed / 30, 4)) for step in steps],
        accuracies=[(step, round(0.7 - 2 / step**0.5 + seed / 200, 5)) for step in steps[4::5]],
        seconds=1.0,
    )


class Maker:
    """Fills a shelf. Each episode's score is a level, plus that episode's difficulty, plus an entry's own noise."""

    def __init__(self, out, benchmark="toy", shots=(1,), episodes=200, metrics=("accuracy",), title=None, caveat=""):
        self.shelf, self.metrics, self.title = Shelf(out, benchmark), list(metrics), title or benchmark
        self.settings = {f"5-way {n}-shot": {"ways": 5, "shots": n, "episodes": episodes} for n in shots}
        self.episodes, self.entries, self.caveat = episodes, [], caveat

    def add(
        self, label, level=0.6, seeds=(0,), run=None, on=None, trained=False, listed=None, parameters=None, **fields
    ):
        """`run` are the seeds that get a record, `listed` goes to the listing, and `fields` to the records."""
        rows, on = {}, on or layout()
        for setting, values in self.settings.items():
            ids = {
                seed: "m-" + hashlib.sha256(ascii((label, setting, seed)).encode()).hexdigest()[:12] for seed in seeds
            }
            rows[setting] = list(ids.values())
            for seed in seeds if run is None else run:
                scores = self.scores(level + 0.08 * np.log(values["shots"]), ids[seed])
                record = {
                    "id": ids[seed],
                    "benchmark": self.shelf.benchmark,
                    "label": label,
                    "setting": setting,
                    "seed": seed,
                    "dataset": DATASET,
                    "fingerprint": on.fingerprint,
                    "protocol": Used(name="episodes", package="fsbench", parameters=values | (parameters or {})),
                    "protocol_version": EpisodeProtocol.version,
                    "method": Used(name="nearest", package="tests", parameters={}),
                    "transductive": False,
                    "backbone": None,
                    "precision": "float32",
                    "network": f"{label} {seed}" if trained else None,
                    "training": [training(seed)] if trained else [],
                    "pretrained_on": [],
                    "seen_test_classes": None,
                    "tuning": [],
                    "notes": [],
                    "seconds": 0.5,
                    "provenance": {},
                    "scores": dict.fromkeys(self.metrics, PackedScores.of(scores)),
                }
                self.shelf.add(Record(**record | fields), on)
        plain = {"label": label, "family": label, "point": {}, "note": "", "published": {}, "rows": rows}
        self.entries = [entry for entry in self.entries if entry.label != label] + [
            ListedEntry(**plain | (listed or {}))
        ]
        about = {"benchmark": self.shelf.benchmark, "title": self.title, "description": "", "suite": "my suite.yaml"}
        about["caveat"] = self.caveat
        listing = Listing(**about, settings=list(self.settings), metrics=self.metrics, entries=self.entries)
        listing.write(self.shelf.listing_path)
        return self

    def scores(self, level, row_id):
        difficulty = np.random.default_rng(0).normal(0, 0.07, self.episodes)
        noise = np.random.default_rng(int(row_id[2:], 16)).normal(0, 0.03, self.episodes)
        return np.rint(75 * np.clip(level + difficulty + noise, 0, 1)) / 75

    def path(self, label, setting="5-way 1-shot"):
        return self.shelf.record_path(next(e for e in self.entries if e.label == label).rows[setting][0])
