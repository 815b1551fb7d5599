"""`fsbench compare`."""

from pathlib import Path

import click


@click.command()
@click.argument("a")
@click.argument("b")
@click.argument("source", type=click.Path(path_type=Path), default="benchmarks.yaml")
@click.option("--only", metavar="NAME", help="Compare on this benchmark.  [default: all that have both entries]")
@click.option("--setting", metavar="TITLE", help="Such as '5-way 1-shot'.  [default: all]")
@click.option("--metric", metavar="NAME", help="Such as top-5.  [default: the benchmark's first]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The folder that the suite was run to.")
def compare(
    a: str, b: str, source: Path, only: str | None, setting: str | None, metric: str | None, out: Path | None
) -> None:
    """Tell whether the entries labelled A and B differ. SOURCE is a suite file or an output folder."""
    from fsbench.boards.text import figure, one_line, with_interval
    from fsbench.running.comparison import verdicts
    from fsbench.running.lookup import Results

    blocks = []
    for each in verdicts(a, b, Results.at(source, out), only, setting, metric):
        lines = [f"{each.benchmark}, {each.setting}, {each.metric}"]
        if each.difference is not None:
            gap = with_interval(each.difference, each.ci_total)
            lines.append(f"{figure(each.mean_a)} − {figure(each.mean_b)} = {gap} points{_chance(each.p_value)}")
        blocks.append("\n  ".join(map(one_line, [*lines, *each.verdict.splitlines()])))
    click.echo("\n\n".join(blocks))


def _chance(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return " (total 95% interval, " + ("p < 0.001)" if p_value < 0.001 else f"p = {p_value:.3f})")
