"""The index page, as a reader sees it."""

import csv
import html
import re

import pytest
from markdown_it import MarkdownIt

from fsbench.boards.publish import publish, terminal_table
from made_records import Maker, layout


def tables(out):
    """The index's tables, as lines of plain cells."""
    publish(out)
    page = MarkdownIt("commonmark").enable("table").render((out / "index.md").read_text())
    found = (re.findall("<tr>(.*?)</tr>", table, re.S) for table in re.findall("<table>(.*?)</table>", page, re.S))
    return [[list(map(plain, re.findall("<t[dh][^>]*>(.*)</t", line))) for line in table] for table in found]


def plain(cell):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", cell)).split()).replace("\N{NON-BREAKING HYPHEN}", "-")


def scores(out):
    with (out / "results.csv").open(newline="") as file:
        return [f"{float(row['mean']):.2f} ± {float(row['ci_total']):.2f}" for row in csv.DictReader(file)]


def test_boards_with_the_same_settings_share_a_table_with_a_line_for_each_group(tmp_path):
    Maker(tmp_path, "alone").add("a")
    Maker(tmp_path, "first", shots=(1, 5)).add("worse", 0.4).add("best")
    Maker(tmp_path, "second", shots=(1, 5)).add("b").add("c", transductive=True)
    shared, alone = tables(tmp_path)
    a, _, _, best1, best5, b1, b5, c1, c5 = scores(tmp_path)
    assert alone == [["Accuracy", "5-way 1-shot"], ["alone", f"{a} a"]]
    assert shared == [
        ["Accuracy", "Group", "5-way 1-shot", "5-way 5-shot"],
        ["first", "Inductive", f"{best1} best", f"{best5} best"],
        ["second", "Inductive", f"{b1} b", f"{b5} b"],
        ["", "Transductive", f"{c1} c", f"{c5} c"],
    ]


@pytest.mark.parametrize(
    ("options", "shown", "explained"),
    [
        ({"trained": True}, "a †", "† One training seed"),
        ({"seen_test_classes": "trained on them"}, "a ‡", "‡ The backbone has seen test classes"),
        ({"seeds": (0, 1, 2), "run": (0, 1)}, "a only 2 of 3 seeds", ""),
    ],
)
def test_marks_reach_both_tables(tmp_path, options, shown, explained):
    Maker(tmp_path).add("a", listed={"published": {"5-way 1-shot": 50}}, **options)
    (_, leader), (_, published) = tables(tmp_path)
    assert leader[1].endswith(shown) and published[1] == shown
    assert not explained or (tmp_path / "index.md").read_text().count(explained) == 2


def test_ties_missing_ranks_and_missing_records_are_told(tmp_path):
    Maker(tmp_path, "empty").add("a", run=())
    Maker(tmp_path, "small").add("a", on=layout(size=16))
    Maker(tmp_path, "tied").add("a").add("b").add("c").add("worse", 0.3)
    ((_, empty, small, tied),) = tables(tmp_path)
    assert empty == ["empty 1 of 1 entries not run in full", "–"] and small[1].endswith("a no ranks")
    assert re.search("[abc] tied with [abc] and 1 more$", tied[1])


def test_a_caveat_goes_wherever_the_scores_go(tmp_path):
    for name, caveat in {"a": "A <copy>.", "b": "", "c": "Few episodes.", "d": "A <copy>."}.items():
        maker = Maker(tmp_path, name, caveat=caveat).add("x")
    assert [line[0] for line in tables(tmp_path)[0][1:]] == ["a 1", "b", "c 2", "d 1"]
    assert "<sup>1</sup> A &lt;copy&gt;.<br><sup>2</sup> Few episodes.\n" in (tmp_path / "index.md").read_text()
    assert "A &lt;copy&gt;." in (tmp_path / "d.md").read_text() and "A <copy>." in terminal_table(maker.shelf)
    assert r"A \textless{}copy" in (tmp_path / "d.tex").read_text()
    assert (tmp_path / "results.csv").read_text().count("A <copy>.") == 2


def test_one_table_has_all_published_figures_with_the_difference_and_a_link(tmp_path):
    listed = {"published": {"5-way 1-shot": 50.5, "5-way 5-shot": 90.25}, "note": "Fewer steps."}
    Maker(tmp_path, "my board", shots=(1, 5)).add("a", listed=listed).add("unpublished")
    Maker(tmp_path, "other", shots=(1, 5)).add("b", listed={"published": {"5-way 5-shot": 1}})
    _, (_, *lines) = tables(tmp_path)
    a1, a5, *_, b5 = scores(tmp_path)
    assert lines == [
        ["my board", "a Fewer steps.", "5-way 1-shot", a1, "50.5", f"+{float(a1[:5]) - 50.5:.2f}"],
        ["", "", "5-way 5-shot", a5, "90.25", f"−{90.25 - float(a5[:5]):.2f}"],
        ["other", "b", "5-way 5-shot", b5, "1.0", f"+{float(b5[:5]) - 1:.2f}"],
    ]
    anchor = re.search(r"\[a\]\(my%20board\.md#(.*?)\)", (tmp_path / "index.md").read_text())[1]
    assert f'<a id="{anchor}"></a>a\n' in (tmp_path / "my board.md").read_text()
