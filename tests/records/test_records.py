import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsbench.errors import FsbenchError
from fsbench.records.record import Trial
from fsbench.records.scores import PackedScores
from made_records import Maker, training


@given(st.integers(0, 2**32), st.integers(1, 2000), st.sampled_from([1, 76, 256, 257, 10**9]))
def test_scores_survive_packing(seed, count, levels):
    scores = np.random.default_rng(seed).integers(levels, size=count) / levels
    unpacked = PackedScores.model_validate_json(PackedScores.of(scores).model_dump_json()).values()
    assert unpacked.mean() == pytest.approx(scores.mean(), abs=1e-12)
    assert np.abs(unpacked - scores).max() <= (0 if len(set(scores)) <= 256 else 1 / 4095)


@pytest.mark.parametrize("levels", [256, 10**9])
def test_the_largest_record_is_under_30_kb(tmp_path, levels):
    """10,000 scores that don't compress, after two trainings and a tuning of 25 points."""
    scores = PackedScores.of(np.random.default_rng(0).integers(levels, size=10_000) / (levels + 1))
    points = [{"method.steps": 10 * n, "method.lr": 0.001} for n in range(25)]
    tuning = [Trial(point=point, score=0.612345, chosen=False) for point in points]
    maker = Maker(tmp_path).add("a", scores={"accuracy": scores}, training=[training(), training()], tuning=tuning)
    assert maker.path("a").stat().st_size < 29_000  # Real citations and recipes take up to 1 KB more.


def with_scores(**changes):
    return lambda record: record | {"scores": {"accuracy": record["scores"]["accuracy"] | changes}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda record: record | {"format": 2}, "has format 2.*Upgrade"),
        (lambda record: record | {"format": "one"}, "no format number"),
        (lambda record: [], "no format number"),
        (lambda record: record | {"seed": "first"}, "seed"),
        (lambda record: record | {"id": "another"}, "misplaced"),
        (with_scores(mean=0.99), "don't match"),
        (with_scores(count=199), "don't match"),
        (with_scores(codes="AAAA"), "can't be unpacked"),
        (with_scores(levels=[]), "can't be unpacked"),
        (with_scores(mean=float("nan")), "finite"),
    ],
)
def test_a_bad_record_is_named(tmp_path, change, cause):
    maker = Maker(tmp_path).add("a")
    path = maker.path("a")
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    with pytest.raises(FsbenchError, match=f"{path.name}.*{cause}"):
        maker.shelf.record(path.stem)


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "id', b"\xff\x00", b"<<<<<<< HEAD", b"[" * 100_000], ids=len)
def test_a_file_that_is_no_record_is_named(tmp_path, content):
    maker = Maker(tmp_path).add("a")
    maker.path("a").write_bytes(content)
    with pytest.raises(FsbenchError, match=f"{maker.path('a').name} is damaged"):
        maker.shelf.record(maker.path("a").stem)
