import dataclasses
import functools
import logging
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import expit
from torch import nn

from fsbench.cache.keys import Keys


def digest(value):
    return Keys().of_object(value, in_parameters=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: [expit, np.exp, re.compile("a"), int | None, logging.getLogger("x"), functools.partial(max, 1)],
        lambda: [torch.ones(3, 3)[:1, 0], torch.tensor(1.0), torch.eye(2).to_sparse(), torch.ones(2).bfloat16()],
        lambda: nn.LazyLinear(2).weight,
        lambda: nn.utils.parametrize.register_parametrization(nn.BatchNorm1d(2), "weight", nn.Identity()),
    ],
)
def test_equal_objects_have_one_digest(make):
    assert digest(make()) == digest(make())


def test_freezing_a_layer_counts():
    layer = nn.Linear(2, 2)
    assert digest(layer) != digest(layer.requires_grad_(False))


def test_a_functions_attributes_count():
    def helper():
        return 1

    before, helper.sign = digest(helper), -1
    assert digest(helper) != before


@dataclasses.dataclass
class Settings:
    folder: Path


def test_a_nested_path_counts_by_its_content_through_links(tmp_path):
    for name in ("given", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "given" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "given")
    digests = []
    for content in "aba":
        (tmp_path / "elsewhere" / "table").write_text(content)
        digests.append(digest(Settings(tmp_path / "given")))
    assert digests[0] == digests[2] != digests[1]


def test_what_cannot_be_read_is_never_reused(caplog):
    stream = (number for number in range(3))
    assert digest(stream) != digest(stream)
    assert "holds a generator" in caplog.text
