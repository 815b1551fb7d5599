"""Keeping an output folder whole and up to date."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fsbench.boards import edition
from fsbench.boards.publish import folder_lock, mismatches, publish, terminal_table
from fsbench.errors import FsbenchError
from made_records import Maker


def contents(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def steady_source(monkeypatch):
    """Editing the checkout while the tests run would turn the cache off."""
    monkeypatch.setattr(edition, "_harness_digest", lambda: edition.LOADED_HARNESS)


@pytest.fixture
def makers(tmp_path):
    out = tmp_path / "out"
    found = [Maker(out, name, shots=(1, 5)).add("=a", trained=True).add("b", 0.5) for name in ("first", "second")]
    publish(out)
    return out, *found


@pytest.fixture
def built(monkeypatch):
    """The benchmarks whose statistics are worked out."""
    names, fresh = [], edition.fresh_edition
    monkeypatch.setattr(edition, "fresh_edition", lambda shelf: names.append(shelf.benchmark) or fresh(shelf))
    return names


def test_another_process_rebuilds_the_same_bytes_from_the_records_alone_without_torch(makers, tmp_path, monkeypatch):
    out, *_ = makers
    shutil.copytree(out / "records", tmp_path / "copy" / "records")
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "empty"))
    script = (
        "from fsbench.boards import edition as e; e.LOADED_HARNESS = ''; e._harness_digest = str;"
        "import sys; from fsbench.cli import main; main(['leaderboard', 'copy'], standalone_mode=False);"
        "assert not set(sys.argv[1:]) & set(sys.modules)"
    )
    for unwanted in ["torch", "pandas", "matplotlib"], ["scipy"]:  # The second time, nothing has changed.
        subprocess.run([sys.executable, "-c", script, *unwanted], cwd=tmp_path, check=True, capture_output=True)
    assert contents(tmp_path / "copy") == contents(out)


def test_only_what_changed_is_worked_out_again(makers, built):
    out, first, second = makers
    first.add("b", 0.9)
    for maker in first, second:
        publish(out, [maker.shelf.benchmark])
        terminal_table(maker.shelf)
    assert built == ["first"] and mismatches(out) == []


def test_a_change_of_code_leaves_nothing_stale(makers, built, monkeypatch):
    monkeypatch.setattr(edition, "LOADED_HARNESS", "edited")
    publish(makers[0])
    assert built == ["first", "second"]


def test_a_record_that_is_written_during_a_rebuild_is_not_cached_under_the_old_key(tmp_path, monkeypatch):
    maker, fresh = Maker(tmp_path, "racing").add("a", 0.3), edition.fresh_edition
    expected = fresh(maker.shelf).terminal
    with monkeypatch.context() as patch:
        patch.setattr(edition, "fresh_edition", lambda shelf: fresh(maker.add("a", 0.9).shelf))
        terminal_table(maker.shelf)
    assert terminal_table(maker.add("a", 0.3).shelf) == expected


def test_a_run_waits_for_another_and_then_sees_its_records(makers):
    out, first, second = makers
    with ThreadPoolExecutor() as pool, folder_lock(out):
        waiting = pool.submit(publish, out, ["first"])
        threading.Event().wait(0.2)
        assert not waiting.done()
        first.add("late"), second.add("late")
    waiting.result()
    assert (out / "results.csv").read_text().count(",late,") == 4


@pytest.mark.parametrize("harm", ["record", "layout", "listing"])
def test_damage_is_an_error_that_changes_nothing(makers, harm):
    out, first, second = makers
    first.add("new")
    path = {"record": second.path("b"), "layout": second.shelf.layout_path("f" * 32)}.get(harm)
    path = path or second.shelf.listing_path
    path.write_text("{") if harm == "record" else path.unlink()
    before = contents(out)
    with pytest.raises(FsbenchError, match=path.name):
        publish(out)
    assert contents(out) == before


def test_damage_elsewhere_loses_neither_a_runs_results_nor_the_other_board(makers, caplog):
    out, first, second = makers
    page, lines = second.shelf.page.read_bytes(), (out / "results.csv").read_text().splitlines()
    second.path("b").write_text("{")
    publish(out, [first.add("new").shelf.benchmark])
    now = (out / "results.csv").read_text().splitlines()
    assert now[-4:] == lines[-4:] and len(now) == len(lines) + 2
    assert "| new |" in first.shelf.page.read_text() and second.shelf.page.read_bytes() == page
    assert second.path("b").name in caplog.text and "can't be read" in (out / "index.md").read_text()
    with pytest.raises(FsbenchError, match=second.path("b").name):
        terminal_table(second.shelf)


def test_stale_plots_go_and_the_users_files_stay(makers):
    out, first, _ = makers
    (out / "plots/first/mine.svg").write_text("<svg/>")
    assert (out / "plots/first/training-loss.svg").exists()
    publish(out, [first.add("=a").shelf.benchmark])
    assert not (out / "plots/first/training-loss.svg").exists()
    assert (out / "plots/first/mine.svg").exists() and (out / "plots/second/training-loss.svg").exists()


@pytest.mark.parametrize("name", ["first.md", "first.tex", "index.md", "results.csv", "plots/first/5-way-1-shot.svg"])
def test_check_names_an_edited_file_and_writes_nothing(makers, cli, name, tmp_path, monkeypatch):
    out, *_ = makers
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "unused"))
    (out / name).write_bytes((out / name).read_bytes().replace(b"\n", b"\r\n"))
    assert cli("leaderboard", out, "--check").exit_code == 0
    (out / name).write_text((out / name).read_text().replace("5", "6"))
    before, result = contents(tmp_path), cli("leaderboard", out, "--check")
    assert result.exit_code == 1 and f"{name} doesn't match" in result.stderr and contents(tmp_path) == before


def test_check_finds_a_board_whose_records_are_gone(makers):
    out, _, second = makers
    shutil.rmtree(second.shelf.folder)
    publish(out)
    assert f"{second.shelf.page} has no records behind it" in mismatches(out)
