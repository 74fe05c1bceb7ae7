"""Adding a row to a file of notes, in the form that the file already has."""

import codecs
import csv
import io
import os
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import polars as pl

from motewatch.errors import InputError
from motewatch.notes.reading import UTC, checked_note
from motewatch.notes.sheet import Sheet, read_sheet
from motewatch.notes.table import COLUMNS
from motewatch.notes.times import read_times
from motewatch.tables.formats.text import encoding_of
from motewatch.tables.options import ReadOptions
from motewatch.tables.timing import stamps
from motewatch.tables.write import spreadsheet_safe

_NOT_TEXT = (".xlsx", ".xls", ".xlsb", ".xlsm", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip")


def add_note(path: Path, given: Mapping[str, str]) -> str:
    """Append a note, whose cells are named as in `COLUMNS`, and give the row as it was written.

    A start or end of "now" is this moment. What the file already holds stays as it is.
    """
    if path.suffix.lower() in _NOT_TEXT:
        raise InputError(f"a row can be added only to a text file: save {path} as CSV")
    row = _checked({name: " ".join(given.get(name, "").split()) for name in COLUMNS})
    sheet = read_sheet(path) if path.exists() else Sheet(",", list(COLUMNS), [])
    if lost := [name for name in COLUMNS if row[name] and name not in sheet.header]:
        raise InputError(f"{path} has no column for {lost[0]!r}: add one to its header")
    safe = spreadsheet_safe(pl.DataFrame([row])).row(0, named=True)
    cells = io.StringIO()
    csv.writer(cells, delimiter=sheet.separator).writerow(safe.get(n or "") for n in sheet.header)
    _append(path, line := cells.getvalue().rstrip("\r\n"))
    return line


def _checked(row: dict[str, str]) -> dict[str, str]:
    for end in ("start", "end"):
        if row[end].casefold() == "now":
            row[end] = datetime.now().astimezone().isoformat(timespec="seconds")
    numbered = (row["start"] + row["end"]).isdigit()
    times = pl.Int64 if numbered else UTC
    (first,), (last,), _ = read_times([row["start"]], [row["end"]], times, ReadOptions())
    row["action"] = checked_note(0, row, first, last).action
    # Year first, a date means the same whatever order the file's other dates have.
    for name, time in ("start", first), ("end", last):
        if isinstance(time, int) and not re.match(r"\d{4}|\d+$", row[name]):
            parts = stamps.fields(pl.Series([row[name]])).row(0, named=True)
            zone = "Z" * bool(parts["zone"] or parts["offset"])
            form = f"%Y-%m-%dT%H:%M:%S%.f{zone}" if parts["hour"] else "%Y-%m-%d"
            row[name] = pl.Series([time]).cast(pl.Datetime("us")).dt.to_string(form).item()
    return row


def _append(path: Path, line: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        held = file.read()
        encoding = encoding_of(held)
        old = held.decode(encoding, "replace")
        newline = next(iter(re.findall(r"\r\n?|\n", old[:10_000])), "\n")
        lines = [""] * (not old.endswith(("\n", "\r")) and bool(old))
        lines += [",".join(COLUMNS)] * (not old.strip("\ufeff \t\r\n")) + [line, ""]
        marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        unmarked = marks.get(held[:2], encoding.lower().removesuffix("-sig"))
        try:
            file.write(newline.join(lines).encode(unmarked))
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise InputError(f"{path} cannot hold {letter!r}: save it as UTF-8") from None
        file.flush()
        os.fsync(file.fileno())
