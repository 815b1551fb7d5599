import pytest

from fsbench import FsbenchError
from fsbench.suite.model import read_suite
from fsbench.suite.rows import rows_of

TRAINED = {"backbone": "conv4", "method": "protonet", "train": {"steps": 5}, "seeds": [0, 1]}


def benchmark(*entries, backbones=None, **keys):
    suite = {"benchmarks": {"b": {"dataset": "glyphs", "entries": list(entries), **keys}}, "backbones": backbones or {}}
    return read_suite(suite).benchmarks["b"]


def row_ids(*entries, **keys):
    return rows_of(benchmark(*entries, **keys)).listing.row_ids()


def test_a_grid_gives_an_entry_for_each_combination():
    grid = {"method.steps": [1, 2], "backbone": ["pixels", "conv4"]}
    entries = benchmark({"method": "tim", "label": "TIM", "grid": grid}).entries
    assert [entry.label for entry in entries] == [
        "TIM (steps=1, backbone=pixels)",
        "TIM (steps=1, backbone=conv4)",
        "TIM (steps=2, backbone=pixels)",
        "TIM (steps=2, backbone=conv4)",
    ]
    assert entries[3].candidates[0].method.written == {"name": "tim", "steps": 2}


def test_default_labels_say_what_differs():
    entries = benchmark(
        "protonet",
        {"method": {"name": "tim", "steps": 50}, "backbone": "pixels"},
        {"method": "protonet", "backbone": "conv4", "train": {"steps": 1}},
        {"method": "protonet", "backbone": "conv4", "train": {"steps": 2}},
    ).entries
    assert [entry.label for entry in entries] == [
        "protonet",
        "tim (steps=50) / pixels",
        "protonet / conv4 (steps=1)",
        "protonet / conv4 (steps=2)",
    ]


def test_entries_take_the_seeds_of_a_named_backbone():
    (entry,) = benchmark({"method": "simpleshot", "backbone": "shared"}, backbones={"shared": TRAINED}).entries
    assert entry.seeds == (0, 1)


def test_a_row_id_outlives_a_new_label_and_another_spelling():
    ids = row_ids({"method": "protonet"})
    assert ids == row_ids({"method": {"name": "protonet"}, "label": "Ours"}, protocol={"name": "episodes", "ways": 5})
    assert ids == row_ids({"method": "protonet"}, protocol={"name": "episodes", "shots": [1, 5]})[:1]
    assert ids == ["protonet-d1a65c7b6b50"], "row ids name stored records, so they must never change"


def test_all_that_decides_a_row_is_in_its_id():
    def trained(**changes):
        return row_ids({"method": "simpleshot", "backbone": "n"}, backbones={"n": TRAINED | changes})

    ids = [
        *row_ids("protonet"),
        *row_ids({"name": "protonet", "normalize": True}),
        *row_ids("protonet", dataset="digits"),
        *row_ids("protonet", precision="bf16"),
        *row_ids("protonet", protocol={"name": "episodes", "seed": 1}),
        *trained(),
        *trained(train={"steps": 6}),
    ]
    assert len(set(ids)) == len(ids) == 9


def test_twins_get_their_own_rows():
    assert len(set(row_ids({"method": "protonet", "label": "A"}, {"method": "protonet", "label": "B"}))) == 2


@pytest.mark.parametrize(
    ("entry", "backbones", "message"),
    [
        ({"method": "a", "grid": {"steps": [1]}}, {}, "as in `method.steps`"),
        ({"method": "a", "grid": {"method.x": 1}}, {}, "a list of values"),
        ({"method": "a", "grid": {f"method.{key}": range(30) for key in "xyz"}}, {}, "more than 10,000 points"),
        ({"method": "a", "grid": {"method.x": [1]}, "tune": {"method.x": [2]}}, {}, "both `grid` and `tune`"),
        ({"method": "a", "train": {"steps": 1}}, {}, "Add `backbone: NAME`"),
        ({"method": "a", "backbone": "n", "seeds": [2]}, {"n": TRAINED}, r"trained with seeds \[0, 1\]"),
        ({"method": "a", "backbone": {"name": "n", "width": 8}}, {"n": TRAINED}, "is a named backbone"),
        ({"method": "a"}, {"n": {"backbone": "m"}, "m": {"backbone": "n"}}, "in a circle"),
    ],
)
def test_refusals(entry, backbones, message):
    with pytest.raises(FsbenchError, match=message):
        benchmark(entry, backbones=backbones)


def test_a_grid_of_methods_and_backbones_is_labelled_as_if_written_out():
    grid = {"method": ["protonet", {"name": "tim", "steps": 2}], "backbone": ["pixels", "conv4"]}
    written = [{"method": method, "backbone": backbone} for method in grid["method"] for backbone in grid["backbone"]]
    labels = [[entry.label for entry in benchmark(*entries).entries] for entries in ([{"grid": grid}], written)]
    assert labels[0] == labels[1] and labels[0][-1] == "tim (steps=2) / conv4"
