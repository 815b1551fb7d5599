import codecs

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fsbench import FsbenchError
from fsbench.suite.yaml_file import MAX_BYTES, read_yaml


def read(folder, content):
    (folder / "suite.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_yaml(folder / "suite.yaml")[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-7", 1e-7),
        ("-.5", -0.5),
        ("10_000", 10_000),
        ("no", "no"),
        ("True", True),
        ("007", "007"),
        ("1:30", "1:30"),
        ("2027-01-02", "2027-01-02"),
        ("'5'", "5"),
        ("", None),
    ],
)
def test_scalars(tmp_path, text, value):
    assert read(tmp_path, f"key: {text}") == {"key": value}


def test_a_label_keeps_its_spelling(tmp_path):
    assert read(tmp_path, "label: 1.10") == {"label": "1.10"}


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n\n{text}\n\n...\n".encode(),
    ],
)
def test_files_as_windows_saves_them(tmp_path, encode):
    assert read(tmp_path, encode("a: café\nb:\n  - 1\n")) == {"a": "café", "b": [1]}


def test_merges_agree_with_pyyaml(tmp_path):
    text = "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 0, <<: [*a, *b]}\n"
    assert read(tmp_path, text) == yaml.safe_load(text)


words = st.text("abcxyz", min_size=1)
documents = st.recursive(
    st.integers(-(10**9), 10**9) | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none() | words,
    lambda inner: st.lists(inner) | st.dictionaries(words, inner),
    max_leaves=10,
)


@given(documents)
def test_reads_what_pyyaml_writes(tmp_path_factory, document):
    assert read(tmp_path_factory.getbasetemp(), yaml.safe_dump({"key": document})) == {"key": document}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", r"suite.yaml:3: duplicate key 'a', first given on line 1"),
        ("a:\n\tb: 1\n", r"suite.yaml:2: this is not valid YAML.*\\tb: 1.*spaces"),
        ("a: café".encode("cp1252"), "not UTF-8"),
        ("[" * 100_000, "nest"),
        ("[" * 40 + "]" * 40, "nests deeper than 32"),
        ("a: &a [*a]", "aliases"),
        ("a: &a {<<: *a}", "aliases"),
        (LAUGHS, "aliases"),
        ("#" * (MAX_BYTES + 1), "is over 4 MB"),
    ],
    ids=range(9),
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(FsbenchError, match=message):
        read(tmp_path, content)
