"""Runs that end badly: killed, interrupted, out of disk, or side by side. Each must lose nothing and spoil nothing.

python scripts/crash_sweep.py [--kills 50] [--interrupts 10] [--full-disks 20] [--pairs 5] [--seed 0]

Every trial starts with an empty cache and output folder. After the mishap, each record on disk must equal that of an
undisturbed run. The next run must then keep every finished result, and end with the same records, weights and boards.
Runs are forked from this process, so that the moments fall within the work and not within importing torch.
"""

import argparse
import errno
import io
import itertools
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tabulate import tabulate

from fsbench.boards.publish import mismatches
from fsbench.cache.inventory import LEFTOVERS, RESULTS, inventory
from fsbench.cache.pruning import prune
from fsbench.cache.store import Slot
from fsbench.cli import main as fsbench

SUITE = """
backbones:
  base:
    backbone: {name: conv4, size: 16, width: 8}
    method: protonet
    train: {steps: 12, ways: 5, shots: 2, queries: 2, validation: {every: 3, episodes: 10}}
benchmarks:
  sweep:
    dataset: {name: folder, path: images}
    protocol: {shots: [1, 2], queries: 4, episodes: 100}
    entries:
      - {method: protonet, backbone: base}
      - {method: ridge, backbone: base, tune: {method.penalty: [0.1, 10]}}
"""
COMMAND = ["run", "suite.yaml", "--out", "trial/out", "--device", "cpu"]
TRIAL = Path("trial")


def start(prepare: Callable[[], object] = lambda: None) -> BaseProcess:
    def run() -> None:
        prepare()
        # Its messages are let go. A traceback still shows, and gives the status 70.
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                fsbench(COMMAND)
        except Exception:
            sys.excepthook(*sys.exc_info())
            sys.exit(70)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def status(process: BaseProcess) -> int | None:
    process.join()
    return process.exitcode


def signalled(number: int, latest: float) -> None:
    """A run that ends before its signal comes doesn't count, and is tried again with an earlier one."""
    delays = random.Random(random.random())  # So that the number of tries changes no later trial.
    while True:
        shutil.rmtree(TRIAL, ignore_errors=True)
        process, delay = start(), delays.uniform(0.02, latest)
        time.sleep(delay)
        assert process.pid
        os.kill(process.pid, number)
        if code := status(process):
            assert code in (1, -number), f"status {code}"
            return
        latest = delay


def out_of_disk(writes: int, largest: int) -> None:
    """The system cuts off files at a random size, or from a random moment on no file can be made."""
    size, allowed, count = int(largest ** random.uniform(0.5, 1)) - 1, random.randrange(writes), itertools.count()

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & os.O_CREAT and next(count) >= allowed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    ways = [lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)), lambda: sys.addaudithook(refuse)]
    assert (code := status(start(random.choice(ways)))) == 1, f"status {code}"


def side_by_side(latest: float) -> None:
    """Two runs, while the cache is pruned of all that it can be."""
    first = start()
    time.sleep(random.uniform(0, latest / 2))
    runs = first, start()
    while any(run.is_alive() for run in runs):
        prune(max_bytes=0)
        time.sleep(0.1)
    assert [run.exitcode for run in runs] == [0, 0], "a run failed"
    assert not mismatches(TRIAL / "out"), "the boards don't match the records"


def records() -> dict[str, Any]:
    """Without their timings. They name the weights by a digest."""

    def untimed(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if key != "seconds"}

    return {str(file): json.loads(file.read_bytes(), object_hook=untimed) for file in TRIAL.glob("out/**/[!.]*.json")}


def results() -> dict[Path, int]:
    """Each finished result in the cache, and when it was written."""
    folders = [folder for stage in RESULTS for folder in TRIAL.glob(f"cache/{stage}/[!.]*")]
    assert all(Slot(folder.parent.name, folder.name).is_filled() for folder in folders), "a result is damaged"
    return {folder: (folder / RESULTS[folder.parent.name]).stat().st_mtime_ns for folder in folders}


def recover(expected: dict[str, Any]) -> Iterator[str]:
    """Check what a mishap left, and what the next run makes of it. Yields what there was to be found."""
    left, finished = records(), results()
    assert all(record == expected[name] for name, record in left.items()), "a record is wrong"
    yield from ["Some records"] * (0 < len(left) < len(expected))
    yield from ["A checkpoint"] * any(TRIAL.glob("cache/checkpoints/*.pt"))
    yield from ["A draft"] * any(TRIAL.rglob("*.partial"))
    assert status(start()) == 0, "the next run failed"
    assert records() == expected, "the next run gave other records"
    assert finished.items() <= results().items(), "finished work was done again"
    assert not mismatches(TRIAL / "out"), "the boards don't match the records"
    prune()
    assert all(item.kind != LEFTOVERS for item in inventory()) and not any(TRIAL.glob("cache/*/*.partial"))


def write_suite() -> None:
    rng = np.random.default_rng(0)
    for split, label in itertools.product(("train", "val", "test"), range(5)):
        (folder := Path("images", split, f"{split}{label}")).mkdir(parents=True)
        for index, pixels in enumerate(rng.integers(128, size=(16, 16, 3)) + rng.integers(128, size=(8, 16, 16, 3))):
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")
    Path("suite.yaml").write_text(SUITE)


def sweep(options: argparse.Namespace) -> None:
    write_suite()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        fsbench(COMMAND, standalone_mode=False)
    expected, files = records(), [file for file in TRIAL.rglob("*") if file.is_file()]
    largest = max(file.stat().st_size for file in files)
    shutil.rmtree(TRIAL)
    began = time.perf_counter()
    assert expected and status(start()) == 0
    seconds = max(time.perf_counter() - began, 0.1)

    rows = []
    for name, trials, mishap in [
        ("SIGKILL", options.kills, lambda: signalled(signal.SIGKILL, seconds)),
        ("Ctrl-C", options.interrupts, lambda: signalled(signal.SIGINT, seconds)),
        ("Full disk", options.full_disks, lambda: out_of_disk(len(files), largest)),
        ("Two at once", options.pairs, lambda: side_by_side(seconds)),
    ]:
        found = Counter(dict.fromkeys(["Some records", "A checkpoint", "A draft"], 0))
        for _ in range(trials):
            shutil.rmtree(TRIAL)
            mishap()
            found.update(recover(expected))
        rows.append({"Mishap": name, "Passed": trials, **found})
    print(tabulate(rows, "keys", "github"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"kills": 50, "interrupts": 10, "full-disks": 20, "pairs": 5, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    random.seed(options.seed)
    torch.set_num_threads(1)  # Thread pools don't survive a fork.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start out deaf to it.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["FSBENCH_CACHE"] = str(Path(scratch, TRIAL, "cache"))
        sweep(options)


if __name__ == "__main__":
    main()
