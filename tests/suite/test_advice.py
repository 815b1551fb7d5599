"""Mistakes in a suite, and what is said of each."""

import re

import pytest
from typing_extensions import TypedDict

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


def test_a_boolean_in_a_mapping_is_judged_by_its_own_key():
    class Options(TypedDict):
        rate: float
        centre: bool

    class Optioned(fsbench.Method):
        options: Options | None = None
        rates: dict[int, float] | None = None

    assert Optioned(options={"centre": True, "rate": 2}).options == {"rate": 2, "centre": True}
    for given in {"options": {"centre": True, "rate": True}}, {"rates": {"1": True}}:
        with pytest.raises(ValueError, match="true and false are not numbers"):
            Optioned(**given)


def test_tuning_episodes_need_a_parameter_to_set():
    class Fixed(fsbench.Protocol):
        episodes = 100

        def title(self):
            return "fixed"

    benchmark = {"dataset": "glyphs", "protocol": Fixed, "entries": ["tim"], "tuning_episodes": 5}
    with pytest.raises(fsbench.FsbenchError, match="has no `episodes` to set"):
        fsbench.run({"benchmarks": {"b": benchmark}})
