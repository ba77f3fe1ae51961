"""Text files and CSV lists, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unmingle.errors import UnmingleError

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    """One row of a list: its cells by lower-case column name, and where it stands."""

    cells: dict[str, str]
    #: ``list.csv, line 7``, to begin a message with.
    place: str


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with any line endings."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UnmingleError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UnmingleError(f"{path}: is not UTF-8 text; save it as UTF-8")
    return text


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows below the first line that names all the ``required`` columns, less blank ones."""
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise UnmingleError(f"{path}, line {reader.line_num}: {error}") from error
        for index, (_, cells) in enumerate(lines):
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                return _rows(path, header, lines[index + 1 :])
    raise UnmingleError(f"{path}: needs a header line with the columns {', '.join(required)}")


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise UnmingleError(f"{path}: has two columns named {name!r}")
    rows = []
    for number, cells in lines:
        place = f"{path}, line {number}"
        if any(cells[len(header) :]):
            raise UnmingleError(f"{place}: has more cells than the header; quote cells with commas")
        if any(cells) and [cell.lower() for cell in cells] != header:
            rows.append(Row(dict(zip(header, cells + [""] * len(header), strict=False)), place))
    return rows
