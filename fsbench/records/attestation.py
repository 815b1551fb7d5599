"""What came of verifying a submission. It holds for one content of that submission's folder, and lies outside it."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from fsbench.records.stored import Part, Stored

LONGEST_PROBLEM, MOST_PROBLEMS = 2000, 20
Short = Annotated[str, Field(max_length=200)]
Status = Literal["verified", "self-reported", "failed"]


class Agreement(Part):
    """One setting in one metric: the means over episodes and seeds, and how far apart they may be, in percent."""

    setting: Short
    metric: Short
    claimed: float
    measured: float
    tolerance: float


class Attestation(Stored):
    MAX_BYTES: ClassVar[int] = 2**20
    REMEDY: ClassVar[str] = "Restore it, or verify the submission again."

    benchmark: Short
    name: Short
    digest: Short
    """Of every file of the submission. Empty if its folder was refused unread."""
    status: Status
    """It is "self-reported" on a benchmark whose submissions are not run again."""
    problems: Annotated[list[Annotated[str, Field(max_length=LONGEST_PROBLEM)]], Field(max_length=MOST_PROBLEMS)]
    agreements: list[Agreement]
    versions: dict[Short, Short]
    """Of fsbench and torch, with the device."""


class Verdicts(Stored):
    """What the job that runs submitted code hands to the job that may write."""

    MAX_BYTES: ClassVar[int] = 16 * 2**20
    REMEDY: ClassVar[str] = "Write it again with `fsbench verify --verdicts`."

    attestations: list[Attestation]
