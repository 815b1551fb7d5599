"""What a page says of its submissions."""

from collections.abc import Iterator

from fsbench.boards.markdown import link_in
from fsbench.boards.model import Board
from fsbench.boards.text import figure, markdown
from fsbench.records.submission import MANIFEST, Entrant

SUBMITTED = (
    "A **verified** submission was installed from its pin, checked and run again, and is ranked with the suite's own "
    "entries. A **self-reported** one was not, and is ranked apart."
)


def credits_of(entrant: Entrant) -> Iterator[str]:
    submission, manifest = entrant.submission, entrant.submission.manifest
    facts = {
        "Authors": ", ".join(manifest.authors),
        "Described in": manifest.paper,
        "Licence": manifest.licence,
        "Training data": manifest.training_data,
        "Package": manifest.package,
    }
    yield f"**Submission:** {link_in(submission.out, submission.name, submission.folder / MANIFEST)}, {entrant.status}"
    yield from (f"**{title}:** {markdown(text)}" for title, text in facts.items() if text)
    if entrant.attestation and entrant.status == "verified":
        agreements = entrant.attestation.agreements
        means = (
            f"{figure(each.measured)} at {each.setting}" for each in agreements if each.metric == agreements[0].metric
        )
        attestation = link_in(submission.out, "attestation", submission.attestation_path)
        yield f"**Run again:** {markdown(', '.join(means))} ({attestation})"


def refused_section(board: Board) -> Iterator[str]:
    if submissions := [entrant.submission for entrant in board.field.refused]:
        links = ", ".join(link_in(each.out, each.name, each.attestation_path) for each in submissions)
        yield from ("## Left off", f"These submissions failed verification: {links}.")
