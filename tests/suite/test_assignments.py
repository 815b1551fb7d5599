import pytest

from fsbench import FsbenchError
from fsbench.suite.assignments import read_assignments
from fsbench.suite.yaml_file import read_yaml


@pytest.mark.parametrize("key", ["value", "path"])
@pytest.mark.parametrize("text", ["5", "1e-7", "007", "no", "true", "1.10", "a=b", "[a, 2]", '["a b"]', "{x: [1]}"])
def test_a_value_reads_as_in_a_suite_file(tmp_path, key, text):
    (tmp_path / "suite.yaml").write_text(f"{key}: {text}")
    assert read_assignments([f"{key}={text}"]) == read_yaml(tmp_path / "suite.yaml")[0]


def test_a_word_with_no_key_stays_text():
    assert read_assignments(["[2024]/size=3", "depth=2"], unnamed="path") == {"path": "[2024]/size=3", "depth": 2}


@pytest.mark.parametrize(
    ("words", "message"),
    [(["steps"], "not a parameter"), (["a=1", "a=2"], "given twice"), (["a=[1"], "not valid YAML")],
)
def test_bad_input(words, message):
    with pytest.raises(FsbenchError, match=message):
        read_assignments(words)
