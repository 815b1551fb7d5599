"""Suites to run on workers, with methods that misbehave."""

import json
import re
import time
from collections import Counter

OWN_METHODS = '''
import os
import signal
import time
from pathlib import Path

import torch

import fsbench


class Nearest(fsbench.Method):
    scale: float = 1.0

    def predict(self, episodes):
        print("Plugins may print.")
        return -self.scale * torch.cdist(episodes.queries, episodes.prototypes) / abs(self.scale)


class Fragile(Nearest):
    """While there is a file called `kill`, it uses that up and kills its process, or the one that started it."""

    def predict(self, episodes):
        if Path("kill").exists():
            victim = os.getppid() if Path("kill").read_text() == "parent" else os.getpid()
            Path("kill").unlink()
            os.kill(victim, signal.SIGKILL)
            time.sleep(3600)
        return super().predict(episodes)


class Broken(Nearest):
    def predict(self, episodes):
        return 1 / 0


class Endless(Nearest):
    def predict(self, episodes):
        Path("begun").touch()
        time.sleep(3600)
'''

TRAINED = """
plugins: [own.py]
backbones:
  base:
    backbone: {name: conv4, size: 16, width: 8}
    method: protonet
    train: {steps: 4, validation: {episodes: 10}}
    seeds: [0, 1]
benchmarks:
  pictures:
    dataset: {name: folder, path: images}
    protocol: {shots: [1, 2], queries: 4, episodes: 50}
    entries:
      - {method: protonet, backbone: base}
      - {method: nearest, backbone: base, tune: {method.scale: [0, -1, 1]}}
  vectors:
    dataset: {name: features, path: feats.npz}
    protocol: {episodes: 50, shots: 1}
    entries: [fragile, broken, simpleshot]
"""


def on_vectors(*entries, plugins="own.py"):
    benchmark = {"dataset": {"name": "features", "path": "feats.npz"}, "protocol": {"episodes": 20, "shots": 1}}
    return json.dumps({"plugins": plugins, "benchmarks": {"vectors": benchmark | {"entries": entries}}})


def outcome(cli, out, *options):
    """What a run of `suite.yaml` gives: its records without their timings, its errors, and the jobs that it began."""
    result = cli("run", "suite.yaml", "--out", out, "--device", "cpu", *options)
    records = {
        file.relative_to(out): json.loads(file.read_bytes(), object_hook=lambda values: values | {"seconds": 0})
        for file in out.glob("records/**/*.json")
    }
    lines = result.stderr.splitlines()
    # Jobs that fail aren't counted: the cache doesn't hold them, so nothing promises that they run just once.
    jobs = Counter(line for line in lines if re.match(r"decode|train|embed|evaluate (?!broken).*\(test\)", line))
    return records, [line for line in lines if line.startswith("Error")], jobs


def assert_as_in_process(cli, project, monkeypatch, victim, *options):
    """The suite gives the same on workers, with each job done once, but for the one whose worker is killed."""
    records, errors, jobs = outcome(cli, project / "here")
    assert len(records) == 10 + 2 * 2, errors  # Each benchmark also has a listing and a layout.
    assert ["ZeroDivisionError: division by zero (at own.py:" in error for error in errors] == [True]
    assert sum(count for job, count in jobs.items() if job.startswith("train")) == 2

    monkeypatch.setenv("FSBENCH_CACHE", str(project / "second cache"))
    (project / "kill").write_text(victim)
    their_records, their_errors, their_jobs = outcome(cli, project / "there", *options)
    assert (their_records, their_errors) == (records, errors)
    # A worker may be killed before its word that the job has begun is sent.
    assert their_jobs in (jobs, jobs + Counter(["evaluate fragile on features (test), 5-way 1-shot"])), their_jobs
    assert not (project / "kill").exists()


def wait_until(condition, seconds=900):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
