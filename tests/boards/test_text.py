"""Users' text stays text, and the files are well formed."""

import csv
import html
import re
import shlex
import shutil
import subprocess
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fsbench.boards.markdown import paragraph
from fsbench.boards.publish import publish, result_rows
from fsbench.boards.svg import Axis
from fsbench.boards.text import latex, markdown, spreadsheet
from made_records import Maker

LABELS = ["a|b", "_x_ 50%", "<b>bold</b>", "=1+1", "$x$ & #1", "```", "two\nlines", "[1](x) \\", "*~~λ~~*", "a\rb\x1b"]
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def shown(label):
    return " ".join(label.replace("\x1b", " ").split())


def text_of(fragment):
    return html.unescape(re.sub("</?span>", "", fragment))


@pytest.fixture
def out(tmp_path):
    maker = Maker(tmp_path, "my board", shots=(1, 5), title="<i>|$")
    for label in LABELS:
        maker.add(label, training=[], listed={"family": LABELS[0], "point": {"method.name": label}})
    publish(tmp_path)
    return tmp_path


@given(st.text("ab1 |_*%<>&#$`~[]()\\!:-+.=\"'\n", min_size=1).filter(str.strip))
def test_any_text_renders_as_itself(text):
    for source, pattern in (f"| {markdown(text)} |\n|--|", "<th>(.*)</th>"), (paragraph(text), "<p>(.*)</p>"):
        fragment = re.search(pattern, RENDERER.render(source))[1]
        assert text_of(fragment) == shown(text) and "<" not in re.sub("</?span>", "", fragment)


def test_labels_stay_text_on_the_pages(out):
    for name in "index.md", "my board.md":
        assert not re.search("<(b|i|s)>", RENDERER.render((out / name).read_text()))
    cells = re.findall("<td[^>]*>(.*)</td>", RENDERER.render((out / "my board.md").read_text()))
    assert {shown(label) for label in LABELS} <= set(map(text_of, cells))


def test_every_link_leads_somewhere(out):
    rendered = RENDERER.render((out / "index.md").read_text() + (out / "my board.md").read_text())
    targets = [unquote(target) for target in re.findall('(?:href|src)="([^"]*)"', rendered)]
    assert {target.rpartition(".")[2] for target in targets} >= {"json", "svg", "tex", "csv", "md"}
    for target in targets:
        assert f'id="{target[1:]}"' in rendered if target.startswith("#") else (out / target).is_file()


def test_commands_give_the_shell_each_label(out):
    blocks = [token.content for token in RENDERER.parse((out / "my board.md").read_text()) if token.type == "fence"]
    start = ["fsbench", "run", "my suite.yaml", "--only", "my board", "--entry"]
    assert list(map(shlex.split, blocks[:-1])) == [[*start, label] for label in LABELS[:-1]]


def test_labels_stay_text_in_plots(out):
    plots = [ElementTree.parse(path) for path in out.glob("plots/*/*.svg")]
    texts = {text.text for plot in plots for text in plot.iterfind("{*}text")}
    assert {shown(label) for label in LABELS} <= texts


def test_the_csv_guards_formulas_and_python_gets_the_true_labels(out):
    with (out / "results.csv").open(newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)][::2] == [label.replace("=", "'=") for label in LABELS]
    assert [row["label"] for row in result_rows(Maker(out, "my board").shelf)][::2] == LABELS
    assert list(map(spreadsheet, ["@a", "+a", "-a", " =a", "-1", "a=b"])) == ["'@a", "'+a", "'-a", "' =a", "-1", "a=b"]


def test_latex_escapes():
    assert latex("a_b 5% <|> λ--[1]") == r"a\_b 5\% \textless{}\textbar{}\textgreater{} $\lambda$-{}-{[}1{]}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_the_latex_compiles(out):
    tables = (out / "my board.tex").read_text()
    (out / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"], cwd=out, capture_output=True)
    assert run.returncode == 0, run.stdout


@given(st.floats(-1e4, 1e4), st.sampled_from([0, 1e-3, 0.3, 7, 100, 1e6]))
def test_an_axis_has_a_few_distinct_ticks_within_it(low, span):
    axis = Axis.around([low, low + span], 0, 100)
    values, labels = zip(*axis.ticks(), strict=True)
    assert 2 <= len(set(labels)) == len(labels) <= 8 and all(-0.01 <= axis.at(value) <= 100.01 for value in values)
