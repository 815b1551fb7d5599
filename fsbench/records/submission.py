"""Where a submission lies: `submissions/<benchmark>/<name>/` in an output folder. All of it is a stranger's input."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

from fsbench.errors import FsbenchError
from fsbench.records.attestation import Attestation, Status
from fsbench.records.manifest import NAME_RULE, Manifest, is_name
from fsbench.records.record import Record

SUBMISSIONS, ATTESTATIONS = "submissions", "attestations"
MANIFEST, RECORDS, WEIGHTS = "submission.json", "records", "weights.safetensors"
MOST_RECORDS = 200
# The files that a submission may have, and the most kilobytes of each.
KILOBYTES = {re.escape(MANIFEST): 64, rf"{RECORDS}/[A-Za-z0-9-]+\.json": 256, re.escape(WEIGHTS): 50 * 1024}
# What file browsers leave behind. It is neither read nor hashed.
LITTER = {".DS_Store", "Thumbs.db"}
LARGEST_NUMBER, DEEPEST = 1e100, 32
REMEDY = "Write the submission again with `fsbench submit --replace`."


@dataclass(frozen=True)
class Submission:
    """Each file is read once, so make a new one to see a change."""

    out: Path
    benchmark: str
    name: str

    @classmethod
    def all_for(cls, out: Path, benchmark: str) -> list[Self]:
        names = sorted(path.name for path in (out / SUBMISSIONS / benchmark).glob("*"))
        return [cls(out, benchmark, name) for name in names if not name.startswith(".") and name not in LITTER]

    @property
    def folder(self) -> Path:
        return self.out / SUBMISSIONS / self.benchmark / self.name

    @property
    def attestation_path(self) -> Path:
        return self.out / ATTESTATIONS / self.benchmark / f"{self.name}.json"

    def record_path(self, row_id: str) -> Path:
        return self.folder / RECORDS / f"{row_id}.json"

    @cached_property
    def files(self) -> dict[str, Path]:
        """By their paths in the folder. Anything that doesn't belong, or is too large, is an error."""
        if not is_name(self.name):
            raise FsbenchError(f"{self.folder} has no valid name. Use {NAME_RULE}.")
        if self.folder.is_symlink() or not self.folder.is_dir():
            raise FsbenchError(f"{self.folder} is not a folder. {REMEDY}")
        found = {path.relative_to(self.folder).as_posix(): path for path in islice(self._paths(), MOST_RECORDS + 3)}
        if len(found.keys() - {MANIFEST, WEIGHTS}) > MOST_RECORDS:
            raise FsbenchError(f"{self.folder} has over {MOST_RECORDS} records, the limit. Use fewer seeds.")
        for name, path in found.items():
            limit = next((size for pattern, size in KILOBYTES.items() if re.fullmatch(pattern, name)), None)
            if limit is None or path.is_symlink() or not path.is_file():
                raise FsbenchError(
                    f"{path} doesn't belong in a submission, which has only the plain files {MANIFEST}, "
                    f"{RECORDS}/*.json and {WEIGHTS}. Remove it."
                )
            if path.stat().st_size > 1024 * limit:
                raise FsbenchError(f"{path} is over {limit:,} KB, the limit. Put what is large in the package.")
        return dict(sorted(found.items()))

    def _paths(self) -> Iterator[Path]:
        for path in self.folder.iterdir():
            inside = path.iterdir() if path.name == RECORDS and path.is_dir() and not path.is_symlink() else [path]
            yield from (each for each in inside if each.name not in LITTER)

    @cached_property
    def digest(self) -> str:
        """Of its place and all its files, whatever line endings git gave them."""
        try:
            files = self.files
        except FsbenchError:  # It is refused unread, so it can only fail.
            return ""
        parts = [self.benchmark, self.name]
        for name, path in files.items():
            content = path.read_bytes() if name == WEIGHTS else path.read_bytes().replace(b"\r\n", b"\n")
            parts += [name, hashlib.sha256(content).hexdigest()]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.read(self.files.get(MANIFEST, self.folder / MANIFEST), REMEDY)

    @cached_property
    def records(self) -> dict[str, Record]:
        records = {path.stem: Record.read(path, REMEDY) for name, path in self.files.items() if "/" in name}
        for row_id, record in records.items():
            if (record.id, record.benchmark) != (row_id, self.benchmark) or not record.fingerprint.isalnum():
                raise FsbenchError(f"{self.record_path(row_id)} is not the record of this place. {REMEDY}")
            if not _can_be_shown(record.model_dump()):
                raise FsbenchError(f"{self.record_path(row_id)} has a value that no board can show. {REMEDY}")
        return records

    @cached_property
    def attestation(self) -> Attestation | None:
        """The one for the files as they are now, if there is one."""
        if not self.attestation_path.exists():
            return None
        attestation = Attestation.read(self.attestation_path)
        return attestation if attestation.digest == self.digest else None


@dataclass(frozen=True)
class Entrant:
    """A submission as a board takes it."""

    submission: Submission
    attestation: Attestation | None

    @property
    def status(self) -> Status:
        return self.attestation.status if self.attestation else "self-reported"


def _can_be_shown(value: Any, depth: int = 0) -> bool:
    """JSON allows half a character, and numbers whose squares overflow."""
    if isinstance(value, dict | list | tuple):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < DEEPEST and all(_can_be_shown(item, depth + 1) for item in items)
    if isinstance(value, str):
        return not re.search(r"[\ud800-\udfff]", value)
    return value is None or abs(value) < LARGEST_NUMBER
