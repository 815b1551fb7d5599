import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import contextmanager

import pytest
import torch

import fsbench
from fsbench.cache.store import lock
from fsbench.executors import choosing
from fsbench.executors.dispatch import execute_on
from fsbench.executors.orders import Order, WorkerError
from fsbench.executors.process import Worker
from fsbench.files import cache_folder
from fsbench.running.plan import planned
from fsbench.suite.model import read_suite
from samples import blobs
from worker_suites import OWN_METHODS, assert_as_in_process, on_vectors, wait_until


def test_two_workers_give_the_same_records_though_one_is_killed(cli, project, trained_suite, monkeypatch):
    assert_as_in_process(cli, project, monkeypatch, "self", "--workers", 2)


def test_a_cached_run_starts_no_worker(project, monkeypatch):
    suite = {"benchmarks": {"b": {"dataset": blobs(), "protocol": {"episodes": 20}, "entries": ["protonet"]}}}
    first = fsbench.run(suite, workers=2)
    monkeypatch.setattr(Worker, "carry_out", None)
    assert fsbench.run(suite, workers=2).equals(first)
    assert fsbench.run(suite).equals(first)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_run(project, features_file, number):
    (project / "own.py").write_text(OWN_METHODS)
    (project / "suite.yaml").write_text(on_vectors("endless"))
    with subprocess.Popen(
        [sys.executable, "-m", "fsbench", "run", "suite.yaml", "--workers", "2"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: (project / "begun").exists() or run.poll() is not None)
        (draft,) = cache_folder().glob("evaluate/.*")
        run.send_signal(number)
        assert "Traceback" not in run.communicate()[1]  # This returns once the worker has let go of the pipe too.
    with lock(draft.name.split(".")[1]).acquire(timeout=600):
        assert run.returncode in (1, -signal.SIGKILL)


class Elsewhere:
    """Workers that report success, and write to some other cache."""

    @contextmanager
    def working(self, briefing, report):
        self.briefing, done = briefing, Future()
        done.set_result(None)
        yield lambda order: done


@pytest.fixture
def briefing(project, features_file):
    (project / "suite.yaml").write_text(on_vectors("protonet", plugins=None))
    suite = read_suite("suite.yaml")
    with planned(suite, suite.select()) as plans, pytest.raises(WorkerError, match="Share the cache"):
        execute_on(executor := Elsewhere(), suite, plans)
    return executor.briefing


def test_a_cache_that_is_not_shared_is_an_error(briefing):
    with pytest.raises(WorkerError, match="doesn't see this run's"):
        briefing.check()


def test_a_job_that_kills_every_worker_fails(briefing, project, monkeypatch):
    briefing.suite_file.touch()
    (python := project / "python").write_text("#!/bin/sh\necho started >> starts\nkill -9 $$\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    failed = Worker(briefing, "cpu", []).carry_out(Order(0, "key", "train it"), print)
    assert failed.cause.startswith("3 workers died on 'train it' (Killed")
    assert not failed.is_a_verdict
    assert (project / "starts").read_text() == "started\n" * 3


def test_workers_are_dealt_to_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(choosing, "choose_device", torch.device)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert choosing.deal(["cuda"], 3) == ["cuda:0", "cuda:1", "cuda:0"]
    with choosing.executor_for("cuda:1, cpu", None, None) as (executor, own_device):
        assert (executor.devices, own_device) == (["cuda:1", "cpu"], "cuda:1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "0 workers won't do"),
        ({"workers": 1, "device": "cpu,cpu"}, "one for each device"),
        ({"device": "cpu,cuda:99"}, "device 'cuda:99' can't be used"),
        ({"workers": 2, "scheduler": "never asked"}, "brings its own workers"),
        ({"workers": 2}, "can't be sent to workers"),
    ],
)
def test_bad_options_are_named(project, options, message):
    entry = {"method": lambda support, labels, queries: queries @ support.T}
    with pytest.raises(fsbench.FsbenchError, match=message):
        fsbench.run({"benchmarks": {"b": {"dataset": blobs(), "entries": [entry]}}}, **options)
