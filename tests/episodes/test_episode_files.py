import csv
import shutil

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import fsbench
from fsbench import FsbenchError, Split
from fsbench.boards.text import spreadsheet
from fsbench.data.pool import open_pool
from fsbench.episodes.export import export_episodes
from fsbench.episodes.imported import ImportedEpisodes
from fsbench.episodes.protocol import EpisodeProtocol
from fsbench.episodes.variable import VariableEpisodes
from samples import blobs, pictures, write_folder

CLASSES = ["007"] * 3 + ["cat"] * 3 + ["dog"] * 3
NAMES = ["a.jpg", "b.jpg", "bond.jpg", "a.jpg", "b.jpg", "café.jpg", "a.jpg", "b.jpg", "rex.jpg"]
PETS = open_pool(Split(np.arange(18.0).reshape(9, 2), CLASSES, names=NAMES))
CLEAN = """episode,role,class,image
0,support,cat,a.jpg
0,support,007,b.jpg
0,query,cat,café.jpg
0,query,007,a.jpg
1,support,dog,rex.jpg
1,support,cat,b.jpg
1,query,dog,a.jpg
"""


def read(tmp_path, text, pool=PETS, **options):
    (tmp_path / "e.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ImportedEpisodes(path=tmp_path / "e.csv", **options).bound(pool)


def listed(setting, pool):
    return {
        int(number): {name: array[row].tolist() for name, array in vars(draw).items()}
        for draw in setting.draws(pool.layout.sizes)
        for row, number in enumerate(draw.numbers)
    }


def round_trip(setting, pool, path):
    export_episodes(setting, pool, path, spreadsheet)
    return ImportedEpisodes(path=path, seed=setting.seed).bound(pool)


def write_suite(project, protocol, dataset=None, **entry):
    entries = [entry] if entry else [{"method": "protonet"}, {"method": "soft-k-means"}]
    benchmark = {"dataset": dataset or {"name": "features", "path": "feats.npz"}, "protocol": protocol}
    (project / "suite.yaml").write_text(yaml.safe_dump({"benchmarks": {"b": benchmark | {"entries": entries}}}))


@pytest.mark.parametrize(
    "setting",
    [
        EpisodeProtocol(shots=2, queries=4, episodes=60, seed=3),
        EpisodeProtocol(shots=2, queries=4, episodes=60, dirichlet=0.5),
        VariableEpisodes(episodes=60, min_ways=2),
    ],
    ids=["even", "uneven", "variable"],
)
@pytest.mark.parametrize(
    "split",
    [
        Split(*blobs()),
        Split(*pictures(), rotations=True),
        Split(*pictures(), names=["twin.png"] * 72),
        Split(*pictures(), names=[f"{number // 3}/{number % 3}.png" for number in range(72)]),
    ],
    ids=["features", "rotated", "same names", "nested names"],
)
def test_a_round_trip_gives_the_very_same_episodes(setting, split, tmp_path):
    pool = open_pool(split)
    assert listed(round_trip(setting, pool, tmp_path / "e.csv"), pool) == listed(setting, pool)


@given(st.lists(st.text("=+-@,;\"' \n07.é/", min_size=1, max_size=4), min_size=3, max_size=3, unique_by=spreadsheet))
def test_any_names_survive_and_none_is_a_formula(tmp_path_factory, names):
    pool = open_pool(Split(np.arange(18.0).reshape(9, 2), np.repeat(names, 3), names=names * 3))
    setting, path = EpisodeProtocol(ways=2, queries=2, episodes=8), tmp_path_factory.mktemp("names") / "e.csv"
    assert listed(round_trip(setting, pool, path), pool) == listed(setting, pool)
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith(("=", "@")) for line in csv.reader(file) for cell in line)


def test_other_code_gets_the_score_from_the_file_alone(cli, project, features_file):
    write_suite(project, {"name": "episodes", "episodes": 30}, method="protonet")
    assert "5-way-1-shot.csv: 30 episodes, seed 0" in cli("episodes", "suite.yaml").stdout
    with (project / "episodes/b/5-way-1-shot.csv").open() as file:
        lines = list(csv.DictReader(file))
    (features, labels), right = blobs(), []
    assert all(line["format"] == "1" and int(line["class"]) == labels[int(line["row"])] for line in lines)
    for start in range(0, len(lines), 80):
        support, queries = np.split([int(line["row"]) for line in lines[start : start + 80]], [5])
        assert np.count_nonzero(np.diff(labels[queries])) > 40  # They aren't listed class by class.
        nearest = np.linalg.norm(features[queries, None] - features[support], axis=2).argmin(1)
        right += list(labels[support][nearest] == labels[queries])
    assert fsbench.run("suite.yaml", progress=False)["mean"][0] == pytest.approx(100 * np.mean(right), abs=1e-3)


def test_images_are_exported_by_their_real_names(cli, project):
    write_folder(project / "photos", *pictures())
    write_suite(project, {"name": "episodes", "episodes": 3, "queries": 2}, {"name": "folder", "path": "photos"})
    assert cli("episodes", "suite.yaml", "--out", "there").exit_code == 0
    header, *lines = (project / "there/b/5-way-1-shot.csv").read_text().splitlines()
    assert header == "format,episode,role,class,image" and len(lines) == 45
    assert all(project.joinpath("photos", *line.split(",")[3:]).is_file() for line in lines)
    assert "needs a val split" in cli("episodes", "suite.yaml", "--split", "val").stderr


def test_a_round_trip_gives_the_same_board_and_it_rebuilds_from_records_alone(cli, project, features_file):
    write_suite(project, {"name": "episodes", "episodes": 200, "queries": 5, "dirichlet": ["even", 2], "seed": 4})
    drawn = fsbench.run("suite.yaml", out="drawn", progress=False)
    cli("episodes", "suite.yaml")
    files = ["episodes/b/5-way-1-shot.csv", "episodes/b/5-way-1-shot-Dirichlet-2.csv"]
    write_suite(project, {"name": "episode-file", "path": files, "seed": 4})
    fsbench.run("suite.yaml", out="read", progress=False)

    shutil.copytree(project / "read/records", project / "elsewhere/records")
    shutil.rmtree(project / "episodes")
    features_file.unlink()
    rebuilt = fsbench.leaderboard("elsewhere")
    for column in ("mean", "ci_episodes", "ci_total"):
        assert list(rebuilt[column]) == pytest.approx(list(drawn[column]), rel=1e-9)
    assert (project / "elsewhere/b.md").read_bytes() == (project / "read/b.md").read_bytes()


def test_kept_episodes_that_are_damaged_are_named_and_mended(tmp_path):
    setting = read(tmp_path, CLEAN)
    setting.keep(tmp_path)
    (kept,) = tmp_path.glob("episodes/*.npz")
    parameters = {"path": "e.csv", "fingerprint": setting.fingerprint}
    with np.load(kept) as archive:
        arrays = dict(archive)
    for damage, words in [
        (lambda: kept.write_bytes(kept.read_bytes()[:200]), "damaged"),
        (lambda: np.savez(kept, **arrays | {"query": arrays["query"][::-1]}), "other episodes"),
        (lambda: np.savez(kept, **arrays | {"format": 2}), "format 2"),
        (kept.unlink, "missing"),
    ]:
        damage()
        with pytest.raises(FsbenchError, match=f"{kept.name}.*{words}"):
            ImportedEpisodes.restored(parameters, tmp_path)
        setting.keep(tmp_path)
        assert listed(ImportedEpisodes.restored(parameters, tmp_path), PETS) == listed(setting, PETS)


def sorted_episodes(pool, count, pick):
    """A file as other code would write it, with the queries class by class."""
    lines = ["episode,role,class,row"]
    for episode in range(count):
        for label in range(3):
            rows = 30 * label + pick(5)
            lines += [f"{episode},{'query' if place else 'support'},{label},{row}" for place, row in enumerate(rows)]
    return "\n".join(lines)


def test_queries_listed_by_class_are_shuffled_and_unfair_draws_get_no_total(tmp_path):
    pool, rng = open_pool(Split(*blobs())), np.random.default_rng(0)
    picks = {
        "fair": lambda count: rng.permutation(30)[:count],
        "fixed support": lambda count: np.array([0, *rng.permutation(29)[: count - 1] + 1]),
        "half the class": lambda count: rng.permutation(15)[:count],
    }
    for name, pick in picks.items():
        setting = read(tmp_path, sorted_episodes(pool, 400, pick), pool)
        labels = np.array([each["query_labels"] for each in listed(setting, pool).values()])
        assert abs(labels.mean(0) - 1).max() < 0.2
        estimates = setting.estimates(rng.random((1, 400)), pool.layout)
        assert (estimates.reason is None) == (estimates.images is not None) == (name == "fair")


def test_a_file_is_read_as_written(tmp_path):
    first, second = listed(read(tmp_path, CLEAN), PETS).values()
    assert {each["numbers"]: (each["classes"], each["support"]) for each in (first, second)} == {
        0: ([1, 0], [3, 1]),
        1: ([2, 1], [8, 4]),
    }
    assert {(q, c) for each in (first, second) for q, c in zip(each["queries"], each["query_labels"], strict=True)} == {
        (5, 0),
        (0, 1),
        (6, 0),
    }


def each_line(change):
    header, *lines = CLEAN.splitlines()
    return "\n".join([header, *(",".join(change(*line.split(","))) for line in lines)])


SAME = {
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a title and empty rows": "My tasks,,,\n\n" + CLEAN.replace("\n1,", "\n,,,\n\n1,") + " \n",
    "spaces and capitals": CLEAN.replace(",", " , ").replace("role", "Role").replace("query", "Query"),
    "lost zeros": CLEAN.replace("007", "7"),
    "floats from 1": each_line(lambda episode, *rest: (f"{int(episode) + 9}.0", *rest)),
    "numpy.savetxt": each_line(lambda episode, *rest: (f"{int(episode) + 9:.18e}", *rest)),
    "named episodes": each_line(lambda episode, *rest: ("ba"[int(episode)], *rest)),
    "an index column": "".join(f"{number or ''},{line}" for number, line in enumerate(CLEAN.splitlines(True))),
    "paths": each_line(lambda episode, role, name, image: (episode, role, name, f"C:\\data\\{name}\\{image}")),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "queries first": "\n".join(sorted(CLEAN.splitlines(), key=lambda line: (line[0] != "e", "support" in line))),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_may_be_saved_in_many_ways(form, tmp_path):
    assert read(tmp_path, SAME[form]).fingerprint == read(tmp_path, CLEAN).fingerprint


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "1,query,dog,fido.jpg", "e.csv:9: class 'dog' has no image 'fido.jpg'"),
        (CLEAN + "1,query,dogs,b.jpg", ":9: there is no class 'dogs'. Did you mean 'dog'"),
        (CLEAN + "1,query,dog,bond.jpg", ":9: image 'bond.jpg' is of class '007', not 'dog'"),
        (CLEAN + "1,query,dog,cat/b.jpg", ":9: image 'cat/b.jpg' is of class 'cat', not 'dog'"),
        (CLEAN + "1,query,dog,rex.jpg", ":9: episode 1 has this image in both its support and its queries; see line 6"),
        (CLEAN + "1,query,dog,a.jpg", ":9: episode 1 has this image twice"),
        (CLEAN + "1,query,007,a.jpg", ":9: episode 1 has a query of class '007', and no support"),
        (CLEAN + "5,support,dog,a.jpg\n5,query,dog,b.jpg", ":9: episode 5 has one class"),
        (CLEAN + "5,support,dog,a.jpg\n5,support,cat,b.jpg", ":9: episode 5 has no query"),
        (CLEAN + "1,test,dog,b.jpg", ":9: the role is 'test'"),
        (CLEAN + ",query,dog,b.jpg", ":9: `episode` is empty"),
        (CLEAN + "1,query,dog", ":9: the line names no image"),
        (CLEAN + "1,query,dog,b,c.jpg", ":9: the line has 5 cells"),
        (CLEAN + '1,query,dog,"' + "b" * 200_000, "quote"),
        ("episode,role,class,row\n0,query,cat,9", ":2: class 'cat' has no row 9. Rows count from 0"),
        ("episode,role,class,row\n0,query,cat,6", ":2: row 6 is of class 'dog'"),
        ("episode,role,class,row\n0,query,cat,3.5", "not a whole number"),
        ("episode,role,class,row\n0,query,cat,3.000", "not a whole number"),
        ("episode,role,class,row\n0,query,cat,1.2E+03", "not a whole number"),
        ("format,episode,role,class,row\n2,0,query,cat,3", "format is '2'.*Upgrade"),
        ("episode,role,class,row,row\n", "two `row` columns"),
        ("episode,role,class,row\n", "lists no episode"),
        ("episode,class,row\n", "no header line"),
        ("", "no header line"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_is_refused_with_its_line(text, words, tmp_path):
    with pytest.raises(FsbenchError, match=words):
        read(tmp_path, text)


def test_a_name_that_two_images_share_needs_a_row(tmp_path):
    twins = open_pool(Split(np.arange(18.0).reshape(9, 2), CLASSES, names=["a.jpg"] * 9))
    with pytest.raises(FsbenchError, match=r"has 3 of image 'a\.jpg'\. Add its `row`"):
        read(tmp_path, CLEAN, twins)


def test_a_fingerprint_pins_the_episodes(tmp_path):
    pinned = read(tmp_path, CLEAN).fingerprint
    assert read(tmp_path, SAME["tabs"], fingerprint=pinned).count == 2
    with pytest.raises(FsbenchError, match="have the fingerprint"):
        read(tmp_path, CLEAN + "1,query,cat,a.jpg", fingerprint=pinned)
