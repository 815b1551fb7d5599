"""What a benchmark's entries can share: a backbone, and lists of themselves."""

import pytest

from fsbench import FsbenchError
from fsbench.suite.model import read_suite
from fsbench.suite.rows import rows_of

SHARED = """\
benchmarks:
  first:
    dataset: digits
    backbone: pixels
    entries: &frozen
      - protonet
      - {method: ridge, grid: {backbone.size: [8, 16]}}
  mine:
    dataset: digits
    backbone: conv4
    entries:
      - *frozen
      - {method: protonet, backbone: pixels}
      - {method: simpleshot, backbone: null}
"""
SPELLED_OUT = """\
benchmarks:
  mine:
    dataset: digits
    entries:
      - {method: protonet, backbone: conv4}
      - {method: ridge, backbone: conv4, grid: {backbone.size: [8, 16]}}
      - {method: protonet, backbone: pixels}
      - simpleshot
"""


def mine(tmp_path, text):
    (tmp_path / "suite.yaml").write_text(text)
    return read_suite(tmp_path / "suite.yaml").benchmarks["mine"]


def test_labels_and_row_ids_are_as_if_all_were_spelled_out(tmp_path):
    shared, spelled_out = (rows_of(mine(tmp_path, text)).listing for text in (SHARED, SPELLED_OUT))
    assert shared == spelled_out and len(shared.entries) == 5


def test_places_are_those_where_things_were_written(tmp_path):
    (candidate,) = mine(tmp_path, SHARED).entries[1].candidates
    assert str(candidate.method.place).endswith("suite.yaml:7: benchmarks.mine.entries[0][1].method")
    assert str(candidate.backbone.place).endswith("suite.yaml:10: benchmarks.mine.backbone")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("[]", r"entries\[0\]: this list is empty"),
        ("[[protonet]]", r"entries\[0\]\[0\].method: give a method's name"),
        ("{method: protonet, train: {steps: 1, frozen: true, frozen_norms: true}}", "Remove `frozen_norms`"),
    ],
)
def test_bad_input(tmp_path, entry, message):
    with pytest.raises(FsbenchError, match=message):
        mine(tmp_path, SHARED.replace("*frozen", entry))
