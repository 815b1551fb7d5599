"""Mistakes in a suite, and what is said of each."""

import re

import pytest

import fsbench


def trained(**train):
    return {"method": "protonet", "backbone": "conv4", "train": {"steps": 1, **train}}


@pytest.mark.parametrize(
    ("entry", "keys", "message"),
    [
        ({"method": "tim", "published": {"5-way 1-shot": True}}, {}, "true and false are not numbers"),
        ({"method": "tim", "published": {"5-way 1-shot": [True]}}, {}, "true and false are not numbers"),
        ({"method": "tim", "published": {"5-way 1-shot": 353}}, {}, "less than or equal to 100"),
        ({"method": "ridge", "tune": {"method": {"penalty": [1, 2]}}}, {}, "as `method.penalty`"),
        ("tim", {"claims": [{"says": "x", "better": "a", "then": "b"}]}, "Did you mean 'than'?"),
        ("tim", {"submissions": {"fingerprint": "0" * 32, "tolerence": 1}}, "Did you mean 'tolerance'?"),
        (trained(validation={"evry": 1}), {}, "Did you mean 'every'?"),
        (trained(**{"validate-on": "digits"}), {}, "Did you mean 'validate_on'?"),
        (trained(design={"name": "closest", "classes": 2, "features": "Oracle"}), {}, "Did you mean 'oracle'?"),
        ({"method": "tim", "backbone": "orakle"}, {}, "Did you mean 'oracle'?"),
    ],
)
def test_the_advice_fits_the_mistake(entry, keys, message):
    benchmark = {"dataset": "glyphs", "entries": [entry], **keys}
    with pytest.raises(fsbench.FsbenchError, match=re.escape(message)):
        fsbench.run({"backbones": {"oracle": {"backbone": "pixels"}}, "benchmarks": {"b": benchmark}})
