"""From a file or a frame to notes, with every row that cannot be read named by its line."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.notes.sheet import Sheet, checked_header, column_of, read_sheet, tidy
from motewatch.notes.table import ACTIONS, COLUMNS, FIRST, LAST, RENEWING, Note, Notes
from motewatch.notes.times import read_times
from motewatch.tables.formats import frames
from motewatch.tables.options import ReadOptions

UTC = pl.Datetime("us", "UTC")

_INFERRED = ReadOptions()
_ALSO_WRITTEN = {"rejected": "reject", "accepted": "accept", "visited": "visit", "muted": "mute"}
_ALSO_WRITTEN |= {"calibrate": "calibrated", "calibration": "calibrated", "retire": "retired"}
_ALSO_WRITTEN |= {"replace": "replaced", "replacement": "replaced"}


def read_notes(source: Any, times: Any = UTC, options: ReadOptions = _INFERRED) -> Notes:
    """Read a table of notes. Rows that cannot be read are left out, and listed in `problems`.

    Parameters
    ----------
    source
        The path of a text file or a workbook, a Polars or pandas frame, or a list of dicts.
    times
        The type of the log's times: Datetime in UTC or with no zone, or Int64 for reading numbers.
    options
        Of these, `date_order` and `timezone` hold for the notes as they do for the log.
    """
    return notes_of(sheet_of(source), times, options)


def sheet_of(source: Any) -> Sheet:
    """The first half of `read_notes`, which needs to know nothing of the log."""
    if isinstance(source, str | os.PathLike):
        return read_sheet(Path(source))._replace(path=Path(source))
    return _given(source)


def notes_of(sheet: Sheet, times: Any, options: ReadOptions) -> Notes:
    name, path = str(sheet.path or "notes"), sheet.path
    rows = [(line, _named(sheet, cells)) for line, cells in sheet.rows]
    rows = [(line, row) for line, row in rows if _is_note(row)]
    starts, ends = ([row[end] for _, row in rows] for end in ("start", "end"))
    *read, remarks = read_times(starts, ends, times, options) if rows else ([], [], [])
    notes, problems = [], []
    for (line, row), start, end in zip(rows, *read, strict=True):
        try:
            notes.append(checked_note(line, row, start, end))
        except InputError as problem:
            problems.append(f"{name}:{line}: {problem}")
    return Notes(tuple(notes), name, path, tuple(problems), tuple(remarks))


def _given(source: Any) -> Sheet:
    """A row's number stands for its line."""
    if frames.is_frame(source):
        frame = frames.to_polars(source).fill_nan(None)
        source = frame.with_columns(pl.selectors.float().cast(pl.String).str.strip_suffix(".0"))
        source = source.to_dicts()
    rows = list(source) if isinstance(source, Iterable) else [source]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError("notes are a path, a Polars or pandas frame, or a list of dicts")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    header = [column_of(str(key)) for key in keys]
    if None not in header:  # no name is misspelt, so those left out are meant to be empty
        header += [column for column in COLUMNS if column not in header]
    cells = (["" if row.get(key) is None else str(row[key]) for key in keys] for row in rows)
    return Sheet(",", checked_header("notes", header), list(enumerate(cells, 1)))


def _named(sheet: Sheet, cells: list[str]) -> dict[str, str]:
    last = len(sheet.header) - 1
    if sheet.header[last] == "reason":  # which was perhaps typed with a comma, and no quotes
        cells = [*cells[:last], f"{sheet.separator} ".join(filter(None, cells[last:]))]
    pairs = reversed(list(zip(sheet.header, cells, strict=False)))
    return dict.fromkeys(COLUMNS, "") | {name: tidy(cell) for name, cell in pairs if name}


def _is_note(row: dict[str, str]) -> bool:
    """Not an empty row, a comment, or the header again."""
    first = next(filter(None, row.values()), "#")
    comment = first.startswith("#") and (first[1:2] in ("", " ", "#") or not row["action"])
    return not comment and column_of(row["action"]) != "action"


def checked_note(line: int, row: dict[str, str], start: int | str, end: int | str) -> Note:
    action = _ALSO_WRITTEN.get(word := row["action"].casefold(), word)
    if action not in ACTIONS:
        near = difflib.get_close_matches(word, ACTIONS, 1)
        cure = f"is {near[0]!r} meant?" if near else f"it is one of {', '.join(ACTIONS)}"
        raise InputError(f"{row['action'][:50]!r} is no action: {cure}")
    start, end = start if row["start"] else FIRST, end if row["end"] else LAST
    if isinstance(start, str):
        raise InputError(f"the start {row['start'][:50]!r} {start}")
    if isinstance(end, str):
        raise InputError(f"the end {row['end'][:50]!r} {end}")
    if end < start:
        raise InputError(f"the end, {row['end']}, is before the start, {row['start']}")
    if action in RENEWING and start == FIRST:
        raise InputError(f"a note of {action!r} needs a start: when it was done")
    node, channel = row["node"] or None, row["channel"] or None
    return Note(
        line, node, channel, max(start, FIRST), min(end, LAST), action, row["by"], row["reason"]
    )
