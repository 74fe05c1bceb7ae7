"""The cells of a notes file, as a spreadsheet or a text editor left them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from motewatch.errors import InputError
from motewatch.notes.table import COLUMNS
from motewatch.tables import names
from motewatch.tables.cells.block import NotALog
from motewatch.tables.formats import text
from motewatch.tables.formats.sources import find_sources

LARGEST = 1 << 24  # bytes, which hold over 100,000 notes

_SEPARATORS = ",;\t|"
_TITLES = 50  # lines that may stand above the header
_ALSO_CALLED = {
    "node": "nodes|node id|station|site|device",
    "channel": "channels|variable|parameter",
    "start": "from|start time|start date|begin",
    "end": "to|until|end time|end date",
    "action": "actions",
    "by": "who|author",
    "reason": "why|comment|remark",
}
_DEFUSED = re.compile(r"^'(?=\s*[=+\-@])")  # as we write text that would run as a formula


class Sheet(NamedTuple):
    """`header` has each column's name in `COLUMNS`, or None. Rows come with their lines."""

    separator: str
    header: list[str | None]
    rows: list[tuple[int, list[str]]]
    path: Path | None = None


def read_sheet(path: Path) -> Sheet:
    """The table in a text file, or in the first sheet of a workbook that has one."""
    if not path.is_file():
        raise InputError(f"there is no file of notes at {path}")
    if path.stat().st_size > LARGEST:
        raise InputError(f"{path} is larger than the limit of {LARGEST:,} bytes for notes")
    try:
        sources = find_sources([path], None)
        texts = [b"".join(piece.data for piece in text.pieces(s)).decode() for s in sources]
    except NotALog as reason:
        raise InputError(f"{path} {reason}") from None
    if not any(map(str.strip, texts)):
        return Sheet(",", list(COLUMNS), [])
    for whole in texts:
        lines = whole.split("\n")
        for number, line in enumerate(lines[:_TITLES], 1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if {"action", "start"} <= set(known := list(map(column_of, cells))):
                    rows = _rows(path, "\n".join(lines[number:]), separator, number)
                    return Sheet(separator, checked_header(f"{path}:{number}", known), list(rows))
    raise InputError(f"{path} has no header of notes, which is {','.join(COLUMNS)}")


def column_of(name: str) -> str | None:
    return next((c for c in COLUMNS if names.says(name, f"{c}|{_ALSO_CALLED[c]}")), None)


def checked_header(where: str, header: list[str | None]) -> list[str | None]:
    """A column that was misspelt would look empty, and its notes would then cover everything."""
    for column in COLUMNS[:5]:
        if (count := header.count(column)) != 1:
            fault = "more than one column" if count else "no column"
            raise InputError(f"{where}: {fault} is the {column}: the header is {','.join(COLUMNS)}")
    return header


def tidy(cell: str) -> str:
    return _DEFUSED.sub("", unicodedata.normalize("NFC", cell).strip())


def _rows(path: Path, body: str, separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    # Strictly, since a quote that is never closed would swallow every note below it.
    body = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', body, flags=re.M)
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + 1 + reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}:{line}: a quotation mark is not closed where its cell ends"
        ) from None
