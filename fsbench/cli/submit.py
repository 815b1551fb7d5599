"""`fsbench submit`."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click

from fsbench.errors import FsbenchError

suite_option = click.option(
    "--suite",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="benchmarks.yaml",
    show_default=True,
    help="The suite file with the official benchmarks.",
)
SECONDS = click.FloatRange(min=0, max=10**7, min_open=True)
CI_SECONDS = 7200


@click.command()
@click.argument("entry")
@click.option("--benchmark", required=True, metavar="NAME", help="One that is open to submissions.")
@click.option("--package", metavar="PIN", help="The plugin's folder, NAME==VERSION, or 'NAME @ git+URL@COMMIT'.")
@click.option("--author", "authors", multiple=True, required=True, metavar="NAME", help="Can be repeated.")
@click.option("--licence", "--license", "licence", required=True, help="That of the code, such as MIT.")
@click.option("--paper", help="A citation or an address.")
@click.option("--training-data", help="All the data that the entry learned from.  [default: read from the records]")
@click.option("--name", help="Of the submission's folder.  [default: the method's]")
@click.option("--label", help="The row's name on the board.  [default: the submission's]")
@click.option("--replace", is_flag=True, help="Replace an earlier submission of this name.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
@click.option("--timeout", type=SECONDS, help="Stop after this many seconds.")
@suite_option
def submit(
    entry: str,
    benchmark: str,
    package: str | None,
    name: str | None,
    label: str | None,
    replace: bool,
    device: str,
    timeout: float | None,
    file: Path,
    **about: Any,
) -> None:
    """Run an entry on an official benchmark, and write what a pull request needs.

    ENTRY is a method's name, to run it on the benchmark's reference backbone, or a .yaml file with one entry.
    """
    from fsbench.records.submission import Submission
    from fsbench.running.rebuild import protocols_of
    from fsbench.submissions import submit as submitting
    from fsbench.submissions.admission import passing_status
    from fsbench.submissions.pins import pin_of
    from fsbench.submissions.report import change_once_passed
    from fsbench.submissions.trial import Trial
    from fsbench.suite.model import read_suite

    suite, (written, method) = read_suite(file), _read_entry(entry)
    target = submitting.place_for(suite, benchmark, name or method, replace)
    pin = pin_of(package) if package else None
    about |= {"entry": written, "label": label or target.name, "package": pin}
    with protocols_of(suite):
        trial = Trial(suite, device, timeout, partial(click.echo, err=True))
        submitting.submit(trial, target, about, Path(entry).parent)
        submission = Submission(target.out, benchmark, target.name)
        click.echo(f"\n{change_once_passed(submission, passing_status(suite, benchmark)).for_terminal()}")

    folder = os.path.relpath(target.folder)
    check = shlex.join(["fsbench", "verify", folder, *["--suite", str(file)] * (file != Path("benchmarks.yaml"))])
    click.echo(f"\nWrote {folder}. Commit that folder alone, and open a pull request.\n`{check}` does what CI will.")
    if any(record.training for record in submission.records.values()):
        click.echo(f"CI trains it again, on a CPU. If that takes over {CI_SECONDS:,} s, submit its weights instead.")
    if pin and "git+file:" in pin:
        click.echo("The pin names a folder on this machine. For CI, push the package, and submit with --replace.")


def _read_entry(entry: str) -> tuple[dict[str, Any], str]:
    """The entry, and the name of its method."""
    from fsbench.suite.choice import Choice
    from fsbench.suite.entries import NO_METHOD
    from fsbench.suite.schema import EntrySection
    from fsbench.suite.yaml_file import read_yaml

    if entry.endswith(".py"):
        raise FsbenchError(f"{entry} is a file, and a submission needs a package. Start one with `fsbench new`.")
    if not entry.endswith((".yaml", ".yml")):
        return {"method": entry}, entry
    written, place = read_yaml(Path(entry))
    return written, Choice.read("method", place.build(EntrySection, written).method or NO_METHOD, place / "method").name
