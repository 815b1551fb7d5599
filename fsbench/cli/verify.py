"""`fsbench verify` and `fsbench attest`."""

from functools import partial
from pathlib import Path

import click

from fsbench.cli.submit import CI_SECONDS, SECONDS, suite_option

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, metavar="[SUBMISSION]...")
@click.option("--changed", "base", metavar="BASE", help="Those changed since this commit. Any other change is refused.")
@click.option("--pending", is_flag=True, help="Those with no attestation for their present files.")
@click.option("--device", default="cpu", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
@click.option("--timeout", type=SECONDS, default=CI_SECONDS, show_default=True, help="Seconds for each submission.")
@click.option("--verdicts", "verdicts_file", type=FILE, help="Write the verdicts here, for `fsbench attest`.")
@click.option("--summary", type=FILE, help="Write the verdicts and the boards' changes here, as markdown.")
@suite_option
@click.pass_context
def verify(
    context: click.Context,
    names: tuple[str, ...],
    base: str | None,
    pending: bool,
    device: str,
    timeout: float,
    verdicts_file: Path | None,
    summary: Path | None,
    file: Path,
) -> None:
    """Install a submission's pin, check it, run it again and compare. This runs the submitter's code.

    SUBMISSION is its folder, or BENCHMARK/NAME.
    """
    from fsbench.boards.text import one_line
    from fsbench.files import write_atomically
    from fsbench.records.attestation import Attestation, Verdicts
    from fsbench.records.submission import Submission
    from fsbench.running.rebuild import protocols_of
    from fsbench.submissions import report, selection
    from fsbench.submissions.trial import Trial
    from fsbench.submissions.verify import verify as verdict_on
    from fsbench.suite.model import read_suite

    if not (names or base or pending):
        raise click.UsageError("Name a submission, or give --changed or --pending.")
    suite = read_suite(file)
    chosen = selection.named(suite, names)
    chosen += selection.changed(suite, base) if base else []
    chosen += selection.pending(suite) if pending else []
    trial, verdicts = Trial(suite, device, timeout, partial(click.echo, err=True)), dict[Submission, Attestation]()

    def hand_on() -> None:
        if verdicts_file:
            Verdicts(attestations=list(verdicts.values())).write(verdicts_file)

    with protocols_of(suite):
        hand_on()
        for submission in dict.fromkeys(chosen):
            trial.say(one_line(f"Verifying {submission.benchmark}/{submission.name}"))
            verdicts[submission] = verdict_on(trial, submission)
            hand_on()
        sections = [*map(report.verdict_section, verdicts.values()), *report.board_changes(verdicts)]
    click.echo("\n\n".join(section.for_terminal() for section in sections) or "There is nothing to verify.")
    if summary:
        write_atomically(summary, "".join(f"{section.for_markdown()}\n\n" for section in sections))
    context.exit(1 if any(verdict.status == "failed" for verdict in verdicts.values()) else 0)


@click.command()
@click.argument("verdicts", type=FILE)
@suite_option
def attest(verdicts: Path, file: Path) -> None:
    """Keep the VERDICTS of `fsbench verify` as attestations, and rebuild the boards. No submitted code is run."""
    from fsbench.records.attestation import Verdicts
    from fsbench.running.rebuild import protocols_of, rebuild
    from fsbench.submissions.attest import attest as take_in
    from fsbench.suite.model import read_suite

    suite = read_suite(file)
    with protocols_of(suite):
        for line in take_in(suite, Verdicts.read(verdicts)):
            click.echo(line)
        rebuild(suite)
    click.echo("The boards are rebuilt.")
