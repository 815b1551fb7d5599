"""Tables of text, as programs, people and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from fsbench import FsbenchError

ROWS_ABOVE_HEADER = 20
Columns = Mapping[str, Sequence[str]]  # for each column that is wanted: the headings that it may have


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FsbenchError(f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").') from error
    except OSError as error:
        raise FsbenchError(f"can't read {path}: {error.strerror}. Restore it, or check the path.") from error


def find_column(headings: Sequence[str], accepted: Sequence[str]) -> int | None:
    """The position of the first accepted heading or, failing that, of the only other one."""
    plain, wanted = [_plain(heading) for heading in headings], [_plain(heading) for heading in accepted]
    matches = [at for at, heading in enumerate(plain) if heading in (wanted[:1] if wanted[0] in plain else wanted)]
    if len(matches) > 1:
        rivals = " and ".join(f"'{headings[at]}'" for at in matches)
        raise FsbenchError(f"the columns {rivals} could each be the {accepted[0]}. Rename one, or say which it is.")
    return matches[0] if matches else None


def read_table(
    path: Path, required: Columns, optional: Columns | None = None, delimiters: str = ",;\t|"
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and wanted cells. Titles, empty rows and repeated headers are passed over."""
    text = read_text(path)
    delimiter, header_line, header = _find_header(path, text, required, delimiters)
    try:
        found = {name: find_column(header, accepted) for name, accepted in {**required, **(optional or {})}.items()}
    except FsbenchError as error:
        raise FsbenchError(f"{path}:{header_line}: {error}") from None
    positions = {name: position for name, position in found.items() if position is not None}
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    first_line = last_line = 0
    try:
        for row in rows:
            first_line, last_line = last_line + 1, rows.line_num
            cells = [cell.replace("\0", "").strip() for cell in row]
            if rows.line_num <= header_line or cells == header or not any(cells):
                continue
            if any(cells[len(header) :]):
                raise csv.Error(f"it has more cells than the header. Put a value that holds '{delimiter}' in quotes")
            quoted_lines = (line for cell in row if "\n" in cell for line in cell.splitlines())
            if any(line.count(delimiter) >= len(header) - 1 for line in quoted_lines):
                raise csv.Error("it has an unclosed quote, which takes in the rows below it")
            cells += [""] * (len(header) - len(cells))
            wanted = {name: cells[position] for name, position in positions.items()}
            for name, value in wanted.items():
                if not value or "\n" in value:
                    raise csv.Error(f"its {name} has an unclosed quote" if value else f"its {name} is empty")
            yield first_line, wanted
    except csv.Error as error:
        # The reader's own errors come before it hands over the row.
        line = first_line if last_line == rows.line_num else last_line + 1
        raise FsbenchError(f"{path}:{line}: {error}. Correct the row, or remove it.") from error


def _find_header(path: Path, text: str, required: Columns, delimiters: str) -> tuple[str, int, list[str]]:
    lines = [line.strip("\n")[:10_000] for line in islice(io.StringIO(text[: 2**20]), ROWS_ABOVE_HEADER + 1)]
    for number, line in enumerate(lines, 1):
        for delimiter in delimiters:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            if all(set(map(_plain, cells)) & set(map(_plain, accepted)) for accepted in required.values()):
                return delimiter, number, cells
    first = next((line for line in lines if line.strip()), "")
    header = ",".join(accepted[0] for accepted in required.values())
    raise FsbenchError(f"{path} has no header such as `{header}`: it starts with {first!r:.80}. Add or correct it.")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())
