"""An entry whose method's modules would differ from those that were trained is refused before the training."""

import pytest

import fsbench
from samples import picture_splits


@pytest.mark.parametrize(
    ("name", "trained", "tested"),
    [
        ("cplae", {"ae": True}, {"ae": False}),
        ("cplae", {"hidden": 4}, {"hidden": 8}),
        ("relation-network", {"width": 4}, {"width": 8}),
        ("matching-networks", {"full_context": False}, {"full_context": True}),
        ("classifier", {"logits": "cosine"}, {"logits": "linear"}),
    ],
)
def test_other_modules_are_refused_at_planning(name, trained, tested, monkeypatch):
    monkeypatch.setattr("fsbench.jobs.train.Train.compute", lambda *_: pytest.fail("it trained"))
    backbone = {"backbone": "conv4", "method": {"name": name, **trained}, "train": {"steps": 1}}
    entry = {"method": {"name": name, **tested}, "backbone": "trained"}
    benchmark = {"dataset": picture_splits(), "protocol": {"queries": 2}, "entries": [entry]}
    with pytest.raises(fsbench.FsbenchError, match=f"`{next(iter(tested))}` is .* here, and the backbone was trained"):
        fsbench.run({"backbones": {"trained": backbone}, "benchmarks": {"b": benchmark}}, progress=False)
