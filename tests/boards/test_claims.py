"""What a study adds to a board: claims, norms, and published figures for a grid."""

import re

import numpy as np
import pytest
import torch
from torch import nn

import fsbench


class Guess(fsbench.Method):
    def predict(self, episodes):
        return episodes.rand(episodes.queries.shape[1], episodes.ways)


def page(project, **keys):
    entries = [{"method": "protonet", "label": "A"}, {"method": Guess, "label": "B"}, {"method": "sen", "label": "C"}]
    benchmark = {
        "dataset": {"name": "features", "path": "feats.npz"},
        "protocol": {"shots": [1, 5], "queries": 5, "episodes": 300},
        "entries": entries,
    }
    table = fsbench.run({"benchmarks": {"b": benchmark | keys}}, out="leaderboard", progress=False)
    return (project / "leaderboard" / "b.md").read_text(encoding="utf-8").replace("\N{NO-BREAK SPACE}", " "), table


def test_claims_are_answered_by_the_paired_comparison(project, features_file):
    claims = [
        {"says": "- A *wins*.", "better": "A", "than": "B"},
        {"says": "B wins", "better": "B", "than": "A", "setting": "5-way 1-shot"},
        {"says": "C wins", "better": "C", "than": "A", "setting": "5-way 5-shot", "metric": "accuracy"},
    ]
    text, _ = page(project, claims=claims)
    assert re.findall(r"(?m)^- (.*), at (.*): \*\*(.*)\*\*", text) == [
        (r"\- A \*wins\*", "5-way 1-shot", "holds"),
        (r"\- A \*wins\*", "5-way 5-shot", "holds"),
        ("B wins", "5-way 1-shot", "the reverse holds"),
        ("C wins", "5-way 5-shot", "not shown"),
    ]
    gap = fsbench.compare("A", "B", project / "leaderboard").iloc[0]
    assert f"A − B = {gap.difference:.2f} ± {gap.ci_total:.2f} points" in text


def test_a_claim_on_an_entry_without_a_record_has_no_verdict(cli, project, features_file):
    (project / "s.yaml").write_text(
        "benchmarks: {b: {dataset: {name: features, path: feats.npz}, protocol: {episodes: 9},"
        " entries: [protonet, sen], claims: [{says: It wins, better: sen, than: protonet}]}}"
    )
    assert cli("run", "s.yaml", "--entry", "sen").exit_code == 0
    assert "No verdict: 'protonet' has no record" in (project / "leaderboard" / "b.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"better": "a"}, r"claims\[0\].better: this benchmark has no 'a'"),
        ({"than": "A"}, "the same entry"),
        ({"setting": "5-way 2-shot"}, "has no '5-way 2-shot'"),
        ({"metric": "top-5"}, "has no 'top-5'"),
    ],
)
def test_a_claim_must_name_what_is_there(project, features_file, change, message):
    with pytest.raises(fsbench.FsbenchError, match=message):
        page(project, claims=[{"says": "x", "better": "A", "than": "B"} | change])
    assert not (project / "leaderboard").exists()


def test_each_point_of_a_grid_has_its_own_published_figure(project, features_file):
    published = {"5-way 1-shot": [10, None, 30], "5-way 5-shot": 70}
    entry = {"method": "protonet", "label": "P", "grid": {"method.scale": [1, 2, 3]}, "published": published}
    _, table = page(project, entries=[entry])
    assert table.sort_values(["shots", "label"]).published.fillna(0).tolist() == [10, 0, 30, 70, 70, 70]
    with pytest.raises(fsbench.FsbenchError, match="one for each of the grid's points, which are 2"):
        page(project, entries=[entry | {"grid": {"method.scale": [1, 2]}}])


def test_norms_are_those_of_each_split_before_the_method_normalises(project):
    def split(first, lengths):
        directions = nn.functional.normalize(torch.randn(60, 4, generator=torch.Generator().manual_seed(first)))
        return (directions.numpy() * np.float32(lengths * 30)[:, None]).reshape(60, 1, 2, 2), first + np.arange(
            60
        ) // 12

    dataset = {"train": split(0, [1, 3]), "val": split(10, [4, 8]), "test": split(20, [10, 20])}
    method = {"name": "meta-baseline", "normalize": True}  # It trains a scale alone, so the lengths stay.
    entry = {"label": "M", "method": method, "backbone": nn.Flatten(), "train": {"steps": 1}}
    text, _ = page(project, dataset=dataset, entries=[entry], norms=True)
    assert "| M | 2 (sd 1) | 6 (sd 2) | 15 (sd 5) |" in text
    assert "## Norms" not in page(project, dataset=dataset, entries=[entry])[0]
