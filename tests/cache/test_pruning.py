import json
import os
import time

import pytest
import torch

import fsbench
from fsbench.cache import pruning
from fsbench.cache.inventory import inventory
from fsbench.cache.leases import lease
from fsbench.cache.store import CHECKSUMS, Slot, lock
from fsbench.cli.cache import bytes_in
from fsbench.files import cache_folder
from fsbench.registry.hooks import listening
from fsbench.training import loop
from samples import Jobs, picture_splits

KEY = "0123456789abcdef" * 2
TRAINED = {"method": "protonet", "backbone": {"name": "conv4", "size": 16, "width": 4}, "train": {"steps": 3}}


def age(*paths, days=1):
    for path in paths:
        os.utime(path, (time.time() - days * 86_400,) * 2)


def stored(number, days, stage="embed", size=10_000):
    slot = Slot(stage, f"{number:032x}")
    age(slot.fill(lambda folder: (folder / "facts.json").write_bytes(bytes(size))) / CHECKSUMS, days=days)
    return slot


def left():
    return sorted(int(item.path.name, 16) for item in inventory())


def test_sizes_are_shown(cli):
    assert "The cache is empty" in cli("cache").stdout
    stored(1, 0, "train", size=2_500_000), stored(2, 0), stored(3, 0)
    rows = [line.split() for line in cli("cache").stdout.splitlines()[4:]]
    assert rows == [["train", "1", "2.5", "MB"], ["embed", "2", "20.2", "kB"], ["total", "3", "2.5", "MB"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [1, 2, 3]),
        (["--older-than", 2], [1]),
        (["--max-size", "25kB"], [1, 2]),
        (["--all"], []),
        (["--all", "--kind", "embed"], [2]),
        (["--all", "--dry-run"], [1, 2, 3, 4]),
        (["--all", "--kind", "embeds"], [1, 2, 3, 4]),
        (["--max-size", "20"], [1, 2, 3, 4]),
        (["--older-than", "nan"], [1, 2, 3, 4]),
    ],
)
def test_pruning_goes_by_last_use(cli, options, expected):
    stored(1, 90).is_filled(), stored(2, 3, "train"), stored(3, 10), stored(4, 40)
    time.sleep(0.02)  # A tick of the file system's clock.
    cli("cache", "prune", *options)
    assert left() == expected


def test_sizes_are_read_as_people_write_them():
    assert [bytes_in(size) for size in ("0", "20GB", "1.5 g", "2KiB", "7B")] == [0, 20e9, 1.5e9, 2048, 7]


def test_records_and_datasets_survive_in_the_cache_folder(cli, project, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(project))
    monkeypatch.setenv("FSBENCH_DATA", str(project / "train"))
    fsbench.evaluate(TRAINED, picture_splits(), shots=1, queries=2, episodes=20, out=project / "boards", name="b")
    ours = {item.path for item in inventory()}
    assert {path.parent.name for path in ours} >= {"decode", "train", "embed", "evaluate", "boards"}
    lookalikes = [f"train/{KEY}/0.png", f"embed/{KEY}/facts.json", f"checked/{KEY}", "train/.cats.partial/0.png"]
    for name in [*lookalikes, f"digests/{KEY}.v1.npz", f"decode/{KEY}/0.png", "runs/first", "tmp1234/features.npy"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("mine")
    (project / "decode" / KEY / CHECKSUMS).write_text(json.dumps({"0.png": KEY * 2}))
    (project / "checkpoints").mkdir(exist_ok=True)
    torch.save({"weights": torch.ones(3)}, project / "checkpoints" / f"{KEY}.pt")
    (stored(1, 9).folder / "record.json").write_text("mine")
    (project / "evaluate" / KEY).symlink_to(stored(2, 9).folder.rename(project / "copy"))
    files = [path for path in project.rglob("*") if path.is_file()]
    age(*files, days=90)

    assert cli("cache", "prune", "--all").exit_code == 0
    assert {file for file in files if not file.exists()} == {file for file in files if {file, file.parent} & ours}


def test_what_a_run_uses_is_spared(cli):
    used, _ = stored(1, 50), stored(2, 50)
    with lease():
        assert used.is_filled()
        assert "Kept 10.1 kB that a run may be using" in cli("cache", "prune", "--all").stdout
    assert left() == [1]


def test_a_result_taken_up_in_the_middle_of_pruning_is_spared(monkeypatch):
    slot, items = stored(1, 50), inventory()
    monkeypatch.setattr(pruning, "inventory", lambda: slot.is_filled() and items)
    assert pruning.prune(max_bytes=0).spared == items
    assert slot.is_filled()


def test_pruning_at_every_step_of_a_run_costs_it_nothing(project):
    class Pruner(Jobs):
        @fsbench.hookimpl
        def fsbench_progress(self):
            pruning.prune(max_bytes=0)

    with listening(pruner := Pruner()):
        fsbench.evaluate([TRAINED, TRAINED | {"label": "twin"}], picture_splits(), shots=1, queries=2, episodes=20)
    assert sorted(pruner.stages) == ["decode"] * 3 + ["embed", "evaluate", "train"]


def test_leftovers_go_unless_their_job_is_alive(cli):
    drafts = [cache_folder() / "train" / f".{number:032x}.{KEY}.partial" for number in (1, 2)]
    for draft in drafts:
        draft.mkdir(parents=True)
        (draft / "half").write_text("of it")
        age(draft)
    (killed_run := cache_folder() / "runs" / f"fsbench-run-{KEY}").parent.mkdir()
    killed_run.touch()
    age(killed_run, days=2)
    with lock(f"{2:032x}"):
        assert "leftovers" in cli("cache", "prune").stdout
    assert [path.exists() for path in (*drafts, killed_run)] == [False, True, False]


def test_the_checkpoint_of_an_abandoned_training_is_pruned_by_age(cli, monkeypatch):
    class Stopper:
        @fsbench.hookimpl
        def fsbench_progress(self, task):
            if task == "steps":
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with listening(Stopper()), pytest.raises(KeyboardInterrupt):
        fsbench.evaluate(TRAINED, picture_splits(), shots=1, queries=2)
    (checkpoint,) = cache_folder().glob("checkpoints/*")
    for days in (29, 31):
        age(checkpoint, days=days)
        cli("cache", "prune")
        assert checkpoint.exists() == (days < 30)


@pytest.mark.parametrize("size", ["1.5", "0.5", "20 "])
def test_a_size_needs_its_unit(cli, size):
    assert "Give a number with its unit" in cli("cache", "prune", "--max-size", size).stderr
